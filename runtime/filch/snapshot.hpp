#pragma once

#include <chrono>
#include <filch/activity.hpp>
#include <filch/named.hpp>
#include <filch/stats.hpp>
#include <optional>
#include <string>
#include <vector>

namespace filch {

namespace detail {
class ExecutorFront;
}

enum class WorkerState : std::uint8_t {
  running,    ///< In a task. That includes being blocked in a call that is not filch's.
  waiting,    ///< In a task, and asleep in one of filch's waits.
  searching,  ///< Between tasks.
  sleeping,   ///< Idle.
};

struct WorkerSnapshot {
  std::string thread_name;
  int thread_id = 0;  ///< The kernel's, as a debugger shows it.
  WorkerState state = WorkerState::sleeping;
  /// The `named` calls that it is inside, outermost first.
  std::vector<std::string> tasks = {};
  /// Since its task, stolen fork or outermost `named` call began, to within a few milliseconds. An unnamed
  /// task that directly follows a stream of tiny ones may be charged with up to 31 tasks before it.
  std::chrono::nanoseconds running_for{};
};

/// What a pool is doing. It goes on meanwhile, so the parts are from slightly different instants.
struct Snapshot {
  std::string name;
  RunState state = RunState::running;
  Stats stats = {};
  Activity activity = {};
  std::vector<WorkerSnapshot> workers = {};  ///< The pool's own threads, oldest first.

  std::uint64_t core_threads = 0;  ///< For a ForkJoinPool, its parallelism.
  std::uint64_t max_threads = 0;
  std::uint64_t queue_capacity = 0;

  /// ForkJoinPool: the forks that a thief could take now. A running thread may hold more.
  std::optional<std::uint64_t> forks = {};
  /// ForkJoinPool: the outside threads that are inside one of its calls.
  std::uint64_t callers = 0;
  /// ScheduledThreadPoolExecutor: how long until it next looks at a timer; negative if that is overdue.
  std::optional<std::chrono::nanoseconds> next_timer = {};

  /// A line for the pool, one for its queue, and one for each worker.
  [[nodiscard]] std::string to_string() const;
};

/// Answers "why is it stuck?" for any pool, from any thread. It needs nothing turned on beforehand, and waits
/// for no task.
[[nodiscard]] Snapshot snapshot(const detail::ExecutorFront& pool);

}  // namespace filch
