#pragma once

#include <cstdint>

namespace filch {

/// A pool's state. It only advances.
enum class RunState : std::uint8_t {
  running,     ///< Takes tasks.
  draining,    ///< After `shutdown`: refuses tasks and runs the queued ones.
  stopping,    ///< After `shutdown_now`: refuses tasks, and the running ones are asked to stop.
  terminated,  ///< No task and no thread is left.
};

/// A pool's submitted tasks. At rest, submitted = completed + failed + cancelled + rejected.
struct Stats {
  std::uint64_t submitted = 0;  ///< Every submission, refused ones too.
  std::uint64_t completed = 0;  ///< Ran and returned.
  std::uint64_t failed = 0;     ///< Ran and threw.
  std::uint64_t cancelled = 0;  ///< Cancelled, handed back, or threw Cancelled after a stop request.
  std::uint64_t rejected = 0;   ///< Refused, evicted, or run by its caller.

  std::uint64_t queued = 0;           ///< Accepted and not running.
  std::uint64_t active = 0;           ///< Running now.
  std::uint64_t threads = 0;          ///< The pool's own threads now.
  std::uint64_t largest_threads = 0;  ///< The most it has had.
};

}  // namespace filch
