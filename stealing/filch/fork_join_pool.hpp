#pragma once

#include <filch/available_cores.hpp>
#include <filch/detail/executor_front.hpp>
#include <filch/detail/stand_in.hpp>
#include <filch/detail/usage.hpp>
#include <filch/join.hpp>
#include <filch/options.hpp>
#include <filch/task_group.hpp>
#include <string>

namespace filch {

struct ForkJoinOptions {
  std::string name = "forkjoin";
  /// How many threads run tasks at once, outside callers included. At most 32,767.
  Count parallelism = available_cores();
  /// A worker takes its oldest task that nobody joins, instead of its newest. For event-style work.
  bool async_mode = false;
  /// The threads beyond `parallelism` that may cover for blocked ones. At most 32,767.
  Count max_spare_threads = 256;
  /// Roughly the most tasks from outside the pool that may be queued; more are rejected.
  Count max_queued = 4'194'304;
  ThreadFactory thread_factory = start_thread;
  Hooks hooks = {};
  ErrorHandler on_error = {};
};

/// A work-stealing pool for `join`, `fork`, TaskGroup and the parallel algorithms. It takes submitted tasks
/// too.
class ForkJoinPool : public detail::ExecutorFront {
 public:
  /// Starts no thread until there is work. Throws std::invalid_argument for a bad option.
  explicit ForkJoinPool(ForkJoinOptions options = {});
  ForkJoinPool(std::integral auto) = delete;  // Write ForkJoinPool pool{{.parallelism = n}}.

  /// Calls `f` on this thread; forks and algorithms inside it use this pool. From outside a pool that is shut
  /// down, it throws RejectedExecution.
  template <std::invocable F>
  decltype(auto) invoke(F&& f) {
    const detail::Ref<detail::PoolReferences> alive = admit_caller();
    const detail::Seat seat(fork_join_core());
    return std::forward<F>(f)();
  }

  FILCH_USAGE(invoke, "takes f(); capture any arguments");

  [[nodiscard]] int parallelism() const;
  [[nodiscard]] const ForkJoinOptions& options() const;

  /// The pool for forks made outside any other. It is never destroyed, and ignores requests to shut down.
  /// Its parallelism comes from `configure_common`, else from FILCH_THREADS, else from `available_cores`.
  static ForkJoinPool& common();

  /// Sets the common pool's options. Throws std::logic_error once that pool has been used or configured.
  static void configure_common(ForkJoinOptions options);

  /// The pool that the calling thread's forks go to.
  static ForkJoinPool& current();

 private:
  friend class detail::StandIn<ForkJoinPool>;
  explicit ForkJoinPool(detail::PoolCore& core) noexcept : ExecutorFront(&core) {}
  ForkJoinPool(ForkJoinOptions options, bool is_common);
  static ForkJoinPool* install_common(ForkJoinPool* expected, ForkJoinOptions options);

  [[nodiscard]] detail::ForkJoinCore& fork_join_core() const noexcept;
  [[nodiscard]] detail::Ref<detail::PoolReferences> admit_caller() const;
};

namespace presets {

/// Java's newWorkStealingPool: tasks that nobody joins run oldest first.
inline ForkJoinOptions work_stealing(Count parallelism = available_cores()) {
  return {.name = "stealing", .parallelism = parallelism, .async_mode = true};
}

}  // namespace presets
}  // namespace filch
