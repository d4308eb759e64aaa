#include <filch/scheduled_thread_pool_executor.hpp>

#include "scheduled_core.hpp"

namespace filch {
namespace detail {

constinit thread_local const RunScope* innermost_run = nullptr;

std::chrono::nanoseconds delay_of(PoolReferences& pool, FutureState& timer) {
  return static_cast<ScheduledCore&>(pool).delay_of(timer);
}

bool cancel_timer(PoolReferences& pool, FutureState& state, Timer& timer) noexcept {
  return static_cast<ScheduledCore&>(pool).cancel(state, timer);
}

bool reschedule(PoolReferences& pool, FutureState& timer, Duration delay) {
  return static_cast<ScheduledCore&>(pool).reschedule(timer, delay.get("delay"));
}

void TimerRelay::start(ScheduledCore& core, Moment moment, FutureState& state, Link& link) {
  auto announce = [core = Ref(&core), body = Ref(&state)] {
    if (ManualTime* clock = core->time().manual()) clock->expect(*body);
  };
  auto timer =
      make_ref<OneShot<decltype(announce)>>(std::in_place, std::move(announce), Timer::Kind::one_shot);
  trigger = timer;
  pool = Ref<PoolReferences>(&core);
  // Linked first, so that a timer that is due at once is not passed on by this thread.
  link.follow(*timer);
  core.schedule(*timer, moment);
}

RunScope TimerRelay::enter_run(const Timer& timer) const noexcept {
  return {static_cast<const ScheduledCore*>(pool.get()), timer};
}

}  // namespace detail

using detail::Ref;

ScheduledOptions presets::scheduled(Count threads) { return {.core_threads = threads}; }

ScheduledThreadPoolExecutor::ScheduledThreadPoolExecutor(ScheduledOptions options)
    : ExecutorFront(new detail::ScheduledCore(std::move(options))) {}

detail::ScheduledCore& ScheduledThreadPoolExecutor::scheduled_core() const noexcept {
  return static_cast<detail::ScheduledCore&>(core());
}

ScheduledOptions ScheduledThreadPoolExecutor::options() const {
  core().check_not_inherited();
  return scheduled_core().options();
}

const detail::TimeSource& ScheduledThreadPoolExecutor::time() const {
  core().check_not_inherited();
  return scheduled_core().time();
}

void* ScheduledThreadPoolExecutor::block_for_timer(std::size_t size) const {
  core().check_not_inherited();
  return scheduled_core().block_for_timer(size);
}

detail::Moment ScheduledThreadPoolExecutor::after(Duration delay) const {
  return {detail::later(time().now(), delay.get("delay")), detail::Timeline::steady};
}

ScheduledFuture<void> ScheduledThreadPoolExecutor::sleep_for(Duration delay) {
  return schedule(delay, [] {});
}

Ref<detail::PoolReferences> ScheduledThreadPoolExecutor::start(detail::FutureState& timer,
                                                               detail::Moment moment) {
  // Taken first, as the timer may fire at once and destroy this handle.
  Ref<detail::ScheduledCore> pool(&scheduled_core());
  pool->schedule(timer, moment);
  return pool;
}

PeriodicTask ScheduledThreadPoolExecutor::start(Ref<detail::Periodic> task) {
  // A calendar that is over before it begins is admitted like any other, and ended at once.
  const bool has_ended = task->cadence().has_ended();
  detail::Moment first = task->cadence().planned();
  if (has_ended) first.since_epoch = detail::end_of_time;
  scheduled_core().schedule(*task, first);
  if (has_ended) task->stop();
  return PeriodicTask(std::move(task));
}

}  // namespace filch
