#pragma once

#include <filch/blocking.hpp>
#include <filch/detail/usage.hpp>
#include <filch/detail/waiting.hpp>
#include <filch/errors.hpp>
#include <filch/task.hpp>
#include <stop_token>

namespace filch {

class ForkJoinPool;

namespace detail {

// The closure leaves the cell first, as the task's own forks overwrite that.
template <class F>
void run_scoped(Cell& cell, void* scope) {
  Stored<F> closure = cell.take<Stored<F>>();
  if constexpr (TakesStopToken<F>) {
    static_cast<void>(contents<F>(closure)(static_cast<Scope*>(scope)->outcome().stop_token()));
  } else {
    static_cast<void>(contents<F>(closure)());
  }
}

template <class F>
inline constexpr CellOps scoped_ops{
    run_scoped<F>,
    [](Cell& cell) noexcept { cell.take<Stored<F>>(); },
    [](Cell& cell, void* to) { static_cast<Cell*>(to)->emplace<Stored<F>>(cell.take<Stored<F>>()); },
};

}  // namespace detail

/// Any number of tasks that are waited for together. Any thread may add tasks, and so may the tasks
/// themselves.
class TaskGroup {
 public:
  /// On the current pool, which must outlive the group's use.
  TaskGroup() : TaskGroup(detail::current_worker) {}
  explicit TaskGroup(ForkJoinPool& pool);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;

  /// Waits. It rethrows a failure, or hands it to `on_error` if an exception is on its way already.
  ~TaskGroup() noexcept(false) {
    if (scope_.pending() != 0 || scope_.outcome().is_stopped() || holds_pool_) close();
  }

  /// Adds a task, which may take the group's std::stop_token. One of up to 48 bytes needs no allocation.
  /// From outside a pool that is shut down, it throws RejectedExecution.
  template <Runnable F>
  [[gnu::always_inline]] void run(F&& f) {
    using Callable = std::decay_t<F>;
    auto&& closure = detail::storable<F>(f);
    detail::Worker* worker = detail::current_worker;
    if (worker == nullptr || &worker->pool() != pool_) [[unlikely]] {
      return run_as_guest<Callable>(std::move(closure));
    }
    worker->spawn(scope_, std::move(closure), detail::scoped_ops<Callable>);
  }

  FILCH_USAGE(run, "takes f() or f(std::stop_token); capture any arguments, and std::move a move-only f");

  /// Runs and waits for the tasks. Then it rethrows the first failure, or throws Cancelled after `cancel`.
  /// Either way the group can be used again.
  void wait() {
    if (scope_.pending() != 0) detail::await_scope(scope_, *pool_);
    scope_.outcome().conclude();
  }

  /// Skips the tasks that have not started, until `wait` returns, and triggers the group's token.
  /// A task's failure does the same.
  void cancel() noexcept { scope_.outcome().cancel(); }

  [[nodiscard]] bool is_cancelled() noexcept { return scope_.outcome().is_stopped(); }

  /// For a task to pass to the calls nested in it.
  [[nodiscard]] std::stop_token stop_token() { return scope_.outcome().stop_token(); }

 private:
  explicit TaskGroup(detail::Worker* worker)
      : scope_(worker != nullptr ? worker->float_mode() : detail::FloatMode::current(), worker),
        pool_(worker != nullptr ? &worker->pool() : &detail::common_core()) {}

  template <class F>
  [[gnu::noinline]] void run_as_guest(detail::Stored<F> closure) {
    check_accepts_guests();
    const detail::Seat seat(*pool_, detail::Seat::Purpose::push);
    seat.worker().spawn(scope_, std::move(closure), detail::scoped_ops<F>);
  }

  void check_accepts_guests() const;
  void close();

  detail::Scope scope_;
  detail::ForkJoinCore* pool_;
  bool holds_pool_ = false;
};

}  // namespace filch
