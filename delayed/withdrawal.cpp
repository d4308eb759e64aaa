// How a cancelled or finished timer leaves a scheduled pool.
#include <filch/detail/polite_lock.hpp>

#include "scheduled_core.hpp"

namespace filch::detail {

using Phase = Timer::Phase;

void ScheduledCore::retire(Periodic& task) noexcept {
  const Lock lock(mutex_);
  forget(task, Phase::outside);
}

/// Gives up what a queued or taken timer holds in the pool.
void ScheduledCore::forget(FutureState& state, Phase next) noexcept {
  Timer& timer = timer_of(state);
  if (timer.phase == Phase::queued) {
    queue_.withdraw(state, timer, next);  // The caller has a reference too.
    if (!watchlist_.empty()) watchlist_.remove(state);
  } else if (timer.kind == Timer::Kind::periodic) {
    queue_.unreserve(timer.timeline);
  }
  timer.phase = next;
  if (timer.kind == Timer::Kind::periodic) periodic_.erase(static_cast<Periodic*>(&state));
}

// Among many timers, the caller's handle and then the state are both cache misses. The processor overlaps
// them with the next call's only if there are under a hundred instructions between, so this leaves all that
// is rare to others, and makes no call but its last.
bool ScheduledCore::cancel(FutureState& state, Timer& timer) noexcept {
  __builtin_prefetch(&state, 1);
  if (!mutex_.try_lock()) [[unlikely]] {
    return state.cancel();
  }
  const bool is_plain = timer.kind == Timer::Kind::one_shot && timer.phase == Phase::queued &&
                        timer.timeline == Timeline::steady && watchlist_.empty();
  if (!is_plain || !state.try_claim_to_cancel()) [[unlikely]] {
    return unlock_and_cancel(state);
  }
  queue_.kill(Timeline::steady, timer, Phase::outside);
  cancellations_.add_shared(Counter::cancelled, Counter::finished);
  if (queue_.needs_sweep(Timeline::steady) || time_.manual() != nullptr || is_watched()) [[unlikely]] {
    return unlock_and_end(state);
  }
  mutex_.unlock();
  return state.end_cancelled();
}

[[gnu::noinline]] bool ScheduledCore::unlock_and_cancel(FutureState& state) noexcept {
  mutex_.unlock();
  return state.cancel();
}

[[gnu::noinline]] bool ScheduledCore::unlock_and_end(FutureState& state) noexcept {
  if (is_inherited()) {
    mutex_.unlock();
    return state.end_cancelled();
  }
  const Ref<ScheduledCore> alive(this);
  {
    std::optional<TimerQueue::Surplus> surplus;
    tidy(surplus);
    mutex_.unlock();
  }
  state.end_cancelled();
  settle();
  return true;
}

void ScheduledCore::tidy(std::optional<TimerQueue::Surplus>& surplus) noexcept {
  queue_.sweep();
  if (queue_.pending() == 0) queue_.shed(surplus.emplace());
  tell_clock();
}

void ScheduledCore::on_withdrawn(FutureState& job) noexcept {
  const auto* timer = static_cast<Timer*>(job.placement());
  Posts stale;
  std::optional<TimerQueue::Surplus> surplus;
  const PoliteLock lock(mutex_);
  if (timer == nullptr || timer->phase == Phase::outside || timer->phase == Phase::handed_back) {
    queue_.note_stale_post();
    queue_.sweep_posts(stale);
  } else {
    // A periodic run that loses its claim does nothing more.
    if (timer->kind == Timer::Kind::periodic && timer->phase == Phase::taken) end_run();
    forget(job, Phase::outside);
  }
  tidy(surplus);
}

}  // namespace filch::detail
