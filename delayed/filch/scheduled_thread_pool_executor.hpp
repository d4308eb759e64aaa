#pragma once

#include <chrono>
#include <concepts>
#include <filch/detail/executor_front.hpp>
#include <filch/detail/periodic.hpp>
#include <filch/detail/timer.hpp>
#include <filch/detail/usage.hpp>
#include <filch/manual_clock.hpp>
#include <filch/periodic_task.hpp>
#include <filch/scheduled_future.hpp>
#include <string>

namespace filch {

struct ScheduledOptions {
  std::string name = "timers";
  /// The most threads it has; 0 counts as 1. They start on demand.
  Count core_threads = 1;
  /// The most tasks that may wait in it, up to 10⁹. A periodic task counts until it ends.
  Count max_pending = 4'194'304;
  /// A clock to use in place of the real ones.
  ManualClock* clock = nullptr;
  /// Whether one-shot timers that are not yet due survive `shutdown`.
  bool run_delayed_after_shutdown = true;
  /// Whether periodic tasks survive `shutdown`.
  bool run_periodic_after_shutdown = false;
  ThreadFactory thread_factory = start_thread;
  Hooks hooks = {};
  ErrorHandler on_error = {};
};

namespace presets {

/// `threads` threads, and the default bound on pending timers.
[[nodiscard]] ScheduledOptions scheduled(Count threads);

}  // namespace presets

/// The clocks that a timer can be set by.
template <class Clock>
concept TimerClock =
    std::same_as<Clock, std::chrono::steady_clock> || std::same_as<Clock, std::chrono::system_clock>;

/// Runs tasks after a delay, at a time, or periodically: in deadline order, and never early.
/// If a call that schedules throws, its task never runs; when full or shut down it throws RejectedExecution.
/// The destructor cancels what is not yet due, runs the rest and joins.
class ScheduledThreadPoolExecutor : public detail::ExecutorFront {
 public:
  /// Throws std::invalid_argument for a bad option.
  explicit ScheduledThreadPoolExecutor(ScheduledOptions options = {});
  ScheduledThreadPoolExecutor(std::integral auto) = delete;  // Pass presets::scheduled(n).

  [[nodiscard]] ScheduledOptions options() const;

  /// Runs `f` when `delay` has passed on the monotonic clock. A negative delay is zero.
  template <Runnable F>
  ScheduledFuture<detail::ResultOf<F>> schedule(Duration delay, F&& f) {
    return start_one_shot(after(delay), std::forward<F>(f));
  }

  /// The same, with `f` as a task of `executor`. If that refuses it, the future gets RejectedExecution.
  template <Runnable F>
  ScheduledFuture<detail::ResultOf<F>> schedule(Duration delay, ExecutorRef executor, F&& f) {
    return start_relayed(after(delay), std::move(executor), std::forward<F>(f));
  }

  /// Runs `f` at `time`. A system_clock time follows that clock when it is set.
  template <TimerClock Clock, class Unit, Runnable F>
  ScheduledFuture<detail::ResultOf<F>> schedule_at(std::chrono::time_point<Clock, Unit> time, F&& f) {
    return start_one_shot(at(time), std::forward<F>(f));
  }

  template <TimerClock Clock, class Unit, Runnable F>
  ScheduledFuture<detail::ResultOf<F>> schedule_at(std::chrono::time_point<Clock, Unit> time,
                                                   ExecutorRef executor, F&& f) {
    return start_relayed(at(time), std::move(executor), std::forward<F>(f));
  }

  /// `co_await sleep_for(delay)` resumes on one of this pool's threads, or throws Cancelled if the timer is
  /// dropped. With no time left to wait, it may go on where it is.
  [[nodiscard]] ScheduledFuture<void> sleep_for(Duration delay);

  /// Run k is due at `initial_delay` + k × `period` from now. Runs never overlap.
  template <Runnable F>
  PeriodicTask schedule_at_fixed_rate(Duration initial_delay, Duration period, F&& f,
                                      const PeriodicOptions& options = {}) {
    return start_periodic(detail::Cadence::fixed_rate(time(), initial_delay, period, options),
                          std::forward<F>(f), options);
  }

  /// Each run is due `delay` after the one before has ended.
  template <Runnable F>
  PeriodicTask schedule_with_fixed_delay(Duration initial_delay, Duration delay, F&& f,
                                         const PeriodicOptions& options = {}) {
    return start_periodic(detail::Cadence::fixed_delay(time(), initial_delay, delay, options),
                          std::forward<F>(f), options);
  }

  /// The first run is due at the wall time `next(now)`, and each later one at `next` of the time before.
  /// If `next` later throws, or does not move forward, that goes to `on_error` and ends the task.
  template <Runnable F>
  PeriodicTask schedule_recurring(Recurrence next, F&& f, const PeriodicOptions& options = {}) {
    return start_periodic(detail::Cadence::recurring(time(), std::move(next), options), std::forward<F>(f),
                          options);
  }

  FILCH_USAGE(schedule, "takes (std::chrono duration, f()) or (duration, executor, f())");
  FILCH_USAGE(schedule_at, "takes (steady_clock or system_clock time, f()) or (time, executor, f())");
  FILCH_USAGE(schedule_at_fixed_rate, "takes (initial_delay, period, f()), with two std::chrono durations");
  FILCH_USAGE(schedule_with_fixed_delay, "takes (initial_delay, delay, f()), with two std::chrono durations");
  FILCH_USAGE(schedule_recurring,
              "takes (next, f()), where next maps a system_clock time to an optional later one");

 private:
  template <class Clock, class Unit>
  static detail::Moment at(std::chrono::time_point<Clock, Unit> time) {
    constexpr bool is_wall = std::same_as<Clock, std::chrono::system_clock>;
    return {Duration(time.time_since_epoch()).get("time"),
            is_wall ? detail::Timeline::wall : detail::Timeline::steady};
  }

  /// Null unless the pool has very many timers.
  [[nodiscard]] void* block_for_timer(std::size_t size) const;

  template <class F, class State = detail::OneShot<std::decay_t<F>>>
  detail::Ref<State> make_one_shot(F&& f) {
    constexpr auto kind = detail::Timer::Kind::one_shot;
    if constexpr (sizeof(State) <= detail::largest_stored_timer &&
                  alignof(State) == detail::stored_timer_step) {
      if (void* block = block_for_timer(sizeof(State))) {
        return detail::Ref<State>::adopt(
            new (block) detail::StoredOneShot<std::decay_t<F>>(std::in_place, std::forward<F>(f), kind));
      }
    }
    return detail::make_ref<State>(std::in_place, std::forward<F>(f), kind);
  }

  template <class F>
  ScheduledFuture<detail::ResultOf<F>> start_one_shot(detail::Moment moment, F&& f) {
    check_callable(f);
    auto timer = make_one_shot(std::forward<F>(f));
    timer->expect_reader();  // Before it can fire.
    auto pool = start(*timer, moment);
    return {std::move(timer), std::move(pool)};
  }

  template <class F>
  ScheduledFuture<detail::ResultOf<F>> start_relayed(detail::Moment moment, ExecutorRef executor, F&& f) {
    check_callable(f);
    executor.check_not_empty();
    auto job = detail::make_ref<detail::RelayedJob<std::decay_t<F>>>(std::move(executor), std::forward<F>(f));
    job->expect_reader();  // Before it can fire.
    job->start(scheduled_core(), moment);
    auto pool = job->pool;
    return {std::move(job), std::move(pool)};
  }

  template <class F>
  PeriodicTask start_periodic(detail::Cadence cadence, F&& f, const PeriodicOptions& options) {
    check_callable(f);
    return start(detail::make_periodic(scheduled_core(), std::move(cadence), options, std::forward<F>(f),
                                       detail::TakesStopToken<std::decay_t<F>>));
  }

  /// Returns a reference to the pool, for the timer's future.
  detail::Ref<detail::PoolReferences> start(detail::FutureState& timer, detail::Moment moment);
  PeriodicTask start(detail::Ref<detail::Periodic> task);
  [[nodiscard]] detail::Moment after(Duration delay) const;
  [[nodiscard]] const detail::TimeSource& time() const;
  [[nodiscard]] detail::ScheduledCore& scheduled_core() const noexcept;
};

}  // namespace filch
