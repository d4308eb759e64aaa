#pragma once

#include <chrono>
#include <filch/duration.hpp>
#include <filch/future.hpp>

namespace filch {

class ScheduledThreadPoolExecutor;

namespace detail {
std::chrono::nanoseconds delay_of(RefCounted& pool, FutureState& timer);
bool reschedule(RefCounted& pool, FutureState& timer, Duration delay);
}  // namespace detail

/// The future of a one-shot timer. Destroying it neither waits nor cancels, and it may outlive the pool.
template <class T>
class ScheduledFuture : public Future<T> {
 public:
  ScheduledFuture() noexcept = default;

  /// How long it is until the timer is due; zero once it is due or cancelled.
  [[nodiscard]] std::chrono::nanoseconds delay() const {
    detail::FutureState& timer = detail::FutureAccess::state(*this);
    return detail::delay_of(*pool_, timer);
  }

  /// Makes the timer due `delay` from now, as if it were scheduled anew. False, changing nothing, if it has
  /// fired or been cancelled, or if its pool no longer waits for timers.
  bool reschedule(Duration delay) const {
    detail::FutureState& timer = detail::FutureAccess::state(*this);
    return detail::reschedule(*pool_, timer, delay);
  }

 private:
  friend class ScheduledThreadPoolExecutor;

  ScheduledFuture(detail::Ref<detail::ValueState<T>> timer, detail::Ref<detail::RefCounted> pool) noexcept
      : Future<T>(detail::FutureAccess::make(std::move(timer))), pool_(std::move(pool)) {}

  detail::Ref<detail::RefCounted> pool_;
};

}  // namespace filch
