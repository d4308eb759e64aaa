#pragma once

#include <filch/detail/context.hpp>
#include <filch/detail/sync.hpp>
#include <filch/duration.hpp>
#include <filch/stats.hpp>

namespace filch::detail {

/// A pool's run state, and the threads that wait for it to go idle or to terminate.
class LifeCycle {
 public:
  [[nodiscard]] RunState state() const noexcept { return state_.load(); }

  /// Moves on to `next`; false if the pool is already there or beyond.
  bool advance(RunState next) noexcept {
    RunState now = state_.load();
    while (now < next && !state_.compare_exchange_weak(now, next)) {
    }
    return now < next;
  }

  [[nodiscard]] bool has_waiters() const noexcept { return waiters_.load() != 0; }

  /// Waits until `done()`; false if `deadline` came first. Whoever makes it true must then call `signal`.
  template <class Predicate>
  bool await(Predicate done, Deadline deadline) {
    if (done()) return true;
    const BlockedRegion blocked;
    waiters_.fetch_add(1);
    bool is_done = false;
    for (bool in_time = true;;) {
      const std::uint32_t seen = signals_.load();
      is_done = done();
      if (is_done || !in_time) break;
      in_time = futex_wait(signals_, seen, deadline);
    }
    waiters_.fetch_sub(1);
    return is_done;
  }

  void signal() noexcept {
    signals_.fetch_add(1);
    if (has_waiters()) futex_wake_all(signals_);
  }

 private:
  Atomic<RunState> state_{RunState::running};
  Atomic<std::uint32_t> waiters_{0};
  Futex signals_{0};
};

}  // namespace filch::detail
