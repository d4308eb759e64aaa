#pragma once

#include <cstdint>

namespace filch {

/// What a pool's scheduling has cost so far. It covers the pool's own threads, and outside threads while they
/// are inside one of its fork/join calls or wake one of a ForkJoinPool's workers. The counters only rise.
struct Activity {
  std::uint64_t steals = 0;         ///< Times that a thread took tasks from another's deque.
  std::uint64_t failed_steals = 0;  ///< Times that it chose a victim and came away with nothing.
  std::uint64_t wakes = 0;          ///< Times that a sleeping worker was called to look for work.
  std::uint64_t futex_waits = 0;    ///< System calls to sleep,
  std::uint64_t futex_wakes = 0;    ///< to wake a sleeper,
  std::uint64_t membarriers = 0;    ///< to reach the forks of a thread that did not share them,
  std::uint64_t yields = 0;         ///< and to give way during a short wait.

  [[nodiscard]] std::uint64_t system_calls() const noexcept {
    return futex_waits + futex_wakes + membarriers + yields;
  }
};

}  // namespace filch
