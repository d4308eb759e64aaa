// Who runs and who sleeps. docs/architecture.md gives the protocol.
#pragma once

#include <cstdint>
#include <filch/detail/chain.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/parker.hpp>
#include <filch/detail/prefetch.hpp>

namespace filch::detail {

/// A pool has `parallelism` places. A thread has one while it runs tasks or searches for them.
/// Invariant: if there is work and a free place, some worker is searching or is about to be woken.
class Places {
 public:
  class Host {
   public:
    /// Whether any task may be queued. Its loads are sequentially consistent.
    [[nodiscard]] virtual bool has_work() const noexcept = 0;
    /// Starts a worker, which begins as a searcher; false if that failed.
    virtual bool start_worker() noexcept = 0;
    virtual void wake(Parker& sleeper) noexcept { sleeper.unpark(); }

   protected:
    ~Host() = default;
  };

  /// A worker's entry in the list of sleepers.
  class Bed : public Chained<Bed> {
    friend class Places;
    Parker parker_;
    bool is_listed_ = false;
    bool is_dismissed_ = false;
    bool may_retire_ = false;
  };

  Places(Host& host, std::uint32_t parallelism, std::uint32_t most_spares) noexcept
      : host_(host), parallelism_(parallelism), most_workers_(parallelism + most_spares) {}

  /// Follows a sequentially consistent store that queued work where there was none.
  void notify() noexcept {
    if (needs_searcher(word_.load())) recruit();
  }

  /// An outside caller starts and stops running tasks. It never waits for a place.
  void enter() noexcept { word_.fetch_add(one_placed); }
  void leave() noexcept { after_vacating(word_.fetch_sub(one_placed)); }

  /// A thread sleeps in the middle of a task, and wakes. It never waits for a place.
  void block() noexcept { after_vacating(word_.fetch_add(one_blocked - one_placed)); }
  void resume() noexcept { word_.fetch_sub(one_blocked - one_placed); }

  /// Announces a change to the counts.
  void prefetch() const noexcept { prefetch_for_write(&word_); }

  void start_searching() noexcept { word_.fetch_add(one_searching); }

  /// A searcher has found work. Others may have relied on it to find theirs too.
  void stop_searching() noexcept { recheck(word_.fetch_sub(one_searching) - one_searching); }

  /// A searcher gives up its place. `sleep` must follow.
  void lie_down(Bed& bed) noexcept;

  /// Returns true when the worker is a searcher again, and false if it is to retire.
  bool sleep(Bed& bed) noexcept;

  /// Makes sure that the pool has a worker, which it then keeps; false if none can be started.
  bool ensure_worker() noexcept { return has_worker_.load() || start_first_worker(); }

  /// Has every worker retire instead of sleeping.
  void dismiss() noexcept;

  /// Whether more threads have a place than there are places, so that a worker should take no new task.
  [[nodiscard]] bool is_crowded() const noexcept { return placed(word_.load()) > parallelism_; }

  /// Whether no thread runs, searches, or sleeps in the middle of a task.
  [[nodiscard]] bool is_deserted() const noexcept { return word_.load() == 0; }

 private:
  static constexpr unsigned field_bits = 21;
  static constexpr std::uint64_t one_placed = 1;
  static constexpr std::uint64_t one_searching = one_placed << field_bits;
  static constexpr std::uint64_t one_blocked = one_searching << field_bits;
  static constexpr std::uint64_t one_searcher = one_placed + one_searching;

  static std::uint64_t placed(std::uint64_t word) noexcept { return word % one_searching; }

  // With no searcher, the low two fields are just the number placed.
  [[nodiscard]] bool needs_searcher(std::uint64_t word) const noexcept {
    return word % one_blocked < parallelism_;
  }

  void recheck(std::uint64_t word) noexcept {
    if (needs_searcher(word) && host_.has_work()) recruit();
  }

  // If a place was free before, the invariant held already.
  void after_vacating(std::uint64_t before) noexcept {
    if (placed(before) == parallelism_) recheck(before - one_placed);
  }

  void recruit() noexcept;
  bool wake_or_start(bool may_start) noexcept;
  bool start_counted_worker() noexcept;
  bool start_first_worker() noexcept;
  void unlist(Bed& bed) noexcept FILCH_REQUIRES(mutex_);

  Host& host_;
  const std::uint32_t parallelism_;
  const std::uint32_t most_workers_;
  Atomic<bool> has_worker_{false};

  alignas(64) Atomic<std::uint64_t> word_{0};

  alignas(64) Mutex mutex_;
  Chain<Bed> sleepers_ FILCH_GUARDED_BY(mutex_);  // The latest is last.
  std::uint32_t workers_ FILCH_GUARDED_BY(mutex_) = 0;
  std::uint32_t starting_ FILCH_GUARDED_BY(mutex_) = 0;  // Those of `workers_` whose start may yet fail.
  bool is_dismissed_ FILCH_GUARDED_BY(mutex_) = false;
};

}  // namespace filch::detail
