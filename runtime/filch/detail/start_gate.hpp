#pragma once

#include <filch/detail/ref.hpp>
#include <filch/detail/sync.hpp>
#include <thread>

namespace filch::detail {

/// Holds a new thread back until its factory has returned it to the pool. A factory may instead fail after
/// the start, and then it joins the thread or lets it go: either way the thread must leave without working.
class StartGate final : public RefCounted {
 public:
  using Handle = std::thread::native_handle_type;

  /// `starter` is the thread that calls the factory.
  explicit StartGate(Handle starter) noexcept : starter_(starter), joined_(starter) {}

  /// For the new thread, `self`: waits, and tells whether it is to work.
  [[nodiscard]] bool pass(Handle self) noexcept {
    for (;;) {
      const std::uint32_t word = word_.load();
      if (self == starter_ || self == joined_.load() || (word & shut) != 0) return false;
      if ((word & open) != 0) return true;
      futex_wait(word_, word);
    }
  }

  void let_in() noexcept { announce(open); }
  void turn_away() noexcept { announce(shut); }

  /// The factory is about to join `thread`, which may or may not be the one at the gate.
  void on_join(Handle thread) noexcept {
    joined_.store(thread);
    announce(one_join);
  }

  /// That join is over, and a new thread may get the same handle.
  void on_joined() noexcept { joined_.store(starter_); }

 private:
  static constexpr std::uint32_t open = 1, shut = 2, one_join = 4;

  void announce(std::uint32_t news) noexcept {
    word_.fetch_add(news);
    futex_wake_all(word_);
  }

  const Handle starter_;
  Atomic<Handle> joined_;
  Futex word_{0};
};

}  // namespace filch::detail
