// The interface that all three pools share, over one way to submit a task.
#pragma once

#include <filch/activity.hpp>
#include <filch/available_cores.hpp>
#include <filch/detail/batch.hpp>
#include <filch/detail/usage.hpp>
#include <filch/future.hpp>
#include <filch/options.hpp>
#include <filch/promise.hpp>
#include <filch/resume_on.hpp>
#include <filch/stats.hpp>
#include <filch/when.hpp>
#include <vector>

namespace filch::detail {

class PoolCore;

class ExecutorFront {
 public:
  ExecutorFront(const ExecutorFront&) = delete;
  ExecutorFront& operator=(const ExecutorFront&) = delete;

  /// Runs `f` some time; what it throws goes to `on_error`. If this call throws, `f` never runs.
  template <Runnable F>
  void execute(F&& f) {
    Task task(std::forward<F>(f));
    post(task);
  }

  template <Runnable F>
  void execute(const TaskOptions& options, F&& f) {
    if (options.stop.stop_possible()) {
      check_callable(f);
      submit(options, [f = std::forward<F>(f)](const std::stop_token& stop) mutable {
        static_cast<void>(call(f, stop));
      });
    } else {
      Task task(std::forward<F>(f));
      post(task, options);
    }
  }

  /// Runs `f` some time, and returns the future of its result. If this call throws, `f` never runs.
  template <Runnable F>
  Future<ResultOf<F>> submit(F&& f) {
    return post_job<ResultOf<F>>(make_job(std::forward<F>(f)), {}, never);
  }

  template <Runnable F>
  Future<ResultOf<F>> submit(const TaskOptions& options, F&& f) {
    if (options.stop.stop_possible()) return submit_stoppable(options, std::forward<F>(f), never);
    return post_job<ResultOf<F>>(make_job(std::forward<F>(f)), options, never);
  }

  /// Runs every callable of a range and returns their futures, all ready. When `timeout` is over, the
  /// unfinished ones are cancelled. It returns or throws only after every started body has exited.
  template <RangeOfRunnables R>
  std::vector<Future<BatchResult<R>>> invoke_all(R&& fs, Duration timeout = std::chrono::hours::max()) {
    Batch<BatchResult<R>> batch(timeout);
    for (auto&& f : fs) {
      check_callable(f);
      batch.add([&] {
        return post_job<BatchResult<R>>(make_job(borrow(std::forward<decltype(f)>(f))), {}, batch.deadline());
      });
    }
    return batch.finish([] {});
  }

  /// Returns the first result of a range of callables, and cancels the others. If all fail, it throws the
  /// earliest one's failure, and TimedOut if none succeeds within `timeout`. It returns or throws only after
  /// every started body has exited.
  template <RangeOfRunnables R>
  BatchResult<R> invoke_any(R&& fs, Duration timeout = std::chrono::hours::max()) {
    Race<BatchResult<R>> race(timeout);
    const auto submit_entrant = [&](const TaskOptions& options, auto body) {
      return submit_stoppable(options, std::move(body), race.deadline());
    };
    for (auto&& f : fs) {
      check_callable(f);
      race.add(submit_entrant, borrow(std::forward<decltype(f)>(f)));
      if (race.is_won() || has_passed(race.deadline())) break;
    }
    return race.finish();
  }

  FILCH_USAGE(execute, "takes f() or f(std::stop_token); capture any arguments, and std::move a move-only f");
  FILCH_USAGE(submit, "takes f() or f(std::stop_token); capture any arguments, and std::move a move-only f");
  FILCH_USAGE(invoke_all,
              "takes one range of callables f() or f(std::stop_token), and perhaps a std::chrono duration");
  FILCH_USAGE(invoke_any,
              "takes one range of callables f() or f(std::stop_token), and perhaps a std::chrono duration");

  /// Waits until nothing is due or running. The pool stays usable.
  void wait_idle();

  /// Refuses new tasks and lets the queued ones run. It does not wait.
  void shutdown();

  /// Refuses new tasks, triggers the stop tokens of the running ones and returns the queued ones.
  /// It does not wait.
  std::vector<Task> shutdown_now();

  /// Waits until the pool has terminated; false if `timeout` was over first.
  bool await_termination(Duration timeout = std::chrono::hours::max());

  [[nodiscard]] RunState state() const;
  [[nodiscard]] Stats stats() const;
  [[nodiscard]] Activity activity() const;

  /// For filch itself.
  [[nodiscard]] PoolCore& core() const noexcept { return *core_; }

 protected:
  /// Takes over the reference of a new core.
  explicit ExecutorFront(PoolCore* core) noexcept : core_(core) {}
  /// Shuts down, runs what is queued and joins. On the pool's own thread it does not wait.
  ~ExecutorFront();

  template <class F>
  static void check_callable(const F& f) {
    if constexpr (std::is_pointer_v<F> || std::is_same_v<F, Task>) {
      if (!f) refuse_option("task", "empty", "must be callable");
    }
  }

 private:
  template <class F>
  static auto make_job(F&& f) {
    check_callable(f);
    return make_ref<SubmittedJob<std::decay_t<F>>>(std::in_place, std::forward<F>(f));
  }

  template <class F>
  Future<ResultOf<F>> submit_stoppable(const TaskOptions& options, F&& f, Deadline deadline) {
    check_callable(f);
    return post_job<ResultOf<F>>(make_ref<StoppableJob<std::decay_t<F>>>(std::forward<F>(f), options.stop),
                                 options, deadline);
  }

  template <class T>
  Future<T> post_job(Ref<ValueState<T>> job, const TaskOptions& options, Deadline deadline) {
    Task task = TaskAccess::of(*job);
    Future<T> future = FutureAccess::make(std::move(job));
    post(task, options, deadline);
    return future;
  }

  void post(Task& task);
  /// A task that has found no room by `deadline` is left with the caller.
  void post(Task& task, const TaskOptions& options, Deadline deadline = never);

  PoolCore* core_;
};

}  // namespace filch::detail
