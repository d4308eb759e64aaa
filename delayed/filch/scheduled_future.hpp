#pragma once

#include <chrono>
#include <filch/detail/timer.hpp>
#include <filch/duration.hpp>
#include <filch/future.hpp>

namespace filch {

class ScheduledThreadPoolExecutor;

namespace detail {
std::chrono::nanoseconds delay_of(PoolReferences& pool, FutureState& timer);
bool cancel_timer(PoolReferences& pool, FutureState& state, Timer& timer) noexcept;
bool reschedule(PoolReferences& pool, FutureState& timer, Duration delay);
}  // namespace detail

/// The future of a one-shot timer. Destroying it neither waits nor cancels, and it may outlive the pool.
/// Do not assign another future to it through a reference to its base.
template <class T>
class ScheduledFuture : public Future<T> {
 public:
  ScheduledFuture() noexcept = default;

  /// As `Future::cancel`.
  bool cancel() const {
    detail::TimerState<T>& timer = state();
    return detail::cancel_timer(*pool_, timer, timer);
  }

  /// How long it is until the timer is due; zero once it is due or cancelled.
  [[nodiscard]] std::chrono::nanoseconds delay() const {
    detail::FutureState& timer = state().timing();
    return detail::delay_of(*pool_, timer);
  }

  /// Makes the timer due `delay` from now, as if it were scheduled anew. False, changing nothing, if it has
  /// fired or been cancelled, or if its pool no longer waits for timers.
  bool reschedule(Duration delay) const {
    detail::FutureState& timer = state().timing();
    return detail::reschedule(*pool_, timer, delay);
  }

 private:
  friend class ScheduledThreadPoolExecutor;

  ScheduledFuture(detail::Ref<detail::TimerState<T>> timer, detail::Ref<detail::PoolReferences> pool) noexcept
      : Future<T>(detail::FutureAccess::make<T>(std::move(timer))), pool_(std::move(pool)) {}

  [[nodiscard]] detail::TimerState<T>& state() const {
    return static_cast<detail::TimerState<T>&>(detail::FutureAccess::state(*this));
  }

  detail::Ref<detail::PoolReferences> pool_;
};

}  // namespace filch
