// Where producers wait for a place. docs/protocols/thread-pool.md has the argument.
#pragma once

#include <filch/detail/chain.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/parker.hpp>
#include <limits>

namespace filch::detail {

/// Producers wait in line. A freed place wakes only the first, and the first wakes the next as it leaves.
class WaitingRoom {
 public:
  /// A producer's stay.
  class Visit : public Chained<Visit> {
   public:
    explicit Visit(WaitingRoom& room) : room_(room) {
      const Lock lock(room_.mutex_);
      room_.line_.push_back(*this);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      const Lock lock(room_.mutex_);
      const bool was_first = previous == nullptr;
      room_.line_.remove(*this);
      if (was_first) room_.call_first();
    }

    /// If this one is first, asks to be woken when `released` places have been freed in all, and returns
    /// true. Look for a place after this and before `sleep`.
    bool wake_at(std::int64_t released) {
      const Lock lock(room_.mutex_);
      if (previous == nullptr) room_.wake_at_.store(released);
      return previous == nullptr;
    }

    /// Waits to be woken, for `spin` without sleeping; false if `deadline` came first.
    bool sleep(std::chrono::nanoseconds spin, Deadline deadline) {
      for (Spin spinning(spin); spinning.again();) {
        if (parker_.try_take()) return true;
      }
      return parker_.park(deadline);
    }

   private:
    friend class WaitingRoom;
    WaitingRoom& room_;
    Parker parker_;
  };

  /// Call it after raising the count of freed places to `released`.
  void on_release(std::int64_t released) {
    if (released >= wake_at_.load()) [[unlikely]] {
      wake_first();
    }
  }

  void wake_all() {
    const Lock lock(mutex_);
    for (Visit* visit = line_.front(); visit != nullptr; visit = visit->next) visit->parker_.unpark();
  }

 private:
  static constexpr std::int64_t nobody = std::numeric_limits<std::int64_t>::max();

  [[gnu::noinline]] void wake_first() {
    const Lock lock(mutex_);
    call_first();
  }

  void call_first() FILCH_REQUIRES(mutex_) {
    wake_at_.store(nobody);
    if (Visit* first = line_.front()) first->parker_.unpark();
  }

  alignas(128) Atomic<std::int64_t> wake_at_{nobody};
  Mutex mutex_;
  Chain<Visit> line_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
