// Where a scheduled pool gets the time: from the real clocks, or from a ManualClock.
#pragma once

#include <chrono>
#include <filch/detail/mutex.hpp>
#include <filch/detail/timer.hpp>
#include <filch/manual_clock.hpp>
#include <vector>

namespace filch::detail {

inline constexpr std::chrono::nanoseconds end_of_time = std::chrono::nanoseconds::max();

/// `time + delay`, saturated; a negative delay is zero.
constexpr std::chrono::nanoseconds later(std::chrono::nanoseconds time, std::chrono::nanoseconds delay) {
  return later(Deadline(time), delay).time_since_epoch();
}

/// What is behind a ManualClock. Its pools share it, so it does not matter which is destroyed first.
class ManualTime : public RefCounted {
 public:
  explicit ManualTime(std::chrono::nanoseconds wall_time);

  [[nodiscard]] std::chrono::nanoseconds now(Timeline timeline) const noexcept {
    return (timeline == Timeline::wall ? wall_ : steady_).load();
  }

  void attach(ScheduledCore& pool);
  void detach(ScheduledCore& pool) noexcept;

  /// `body` has fallen due and goes to another executor. The clock waits for it before it moves on.
  void expect(FutureState& body);
  /// The ManualClock is gone.
  void close() noexcept;

  void advance(std::chrono::nanoseconds time);
  void jump(std::chrono::nanoseconds time);
  void set_wall_time(std::chrono::nanoseconds wall_time);

 private:
  std::vector<Ref<ScheduledCore>> pools();
  void check_may_move();
  void move_to(std::chrono::nanoseconds time) FILCH_REQUIRES(moving_);
  void await_expected();
  std::chrono::nanoseconds run_what_is_due() FILCH_REQUIRES(moving_);

  Atomic<std::chrono::nanoseconds> steady_;
  Atomic<std::chrono::nanoseconds> wall_;
  Mutex moving_;  // One mover at a time.
  Mutex mutex_;
  std::vector<ScheduledCore*> pools_ FILCH_GUARDED_BY(mutex_);
  std::vector<Ref<FutureState>> expected_ FILCH_GUARDED_BY(mutex_);
  bool is_closed_ FILCH_GUARDED_BY(mutex_) = false;
};

class TimeSource {
 public:
  explicit TimeSource(const ManualClock* clock) noexcept {
    if (clock != nullptr) manual_ = clock->time_;
  }

  [[nodiscard]] std::chrono::nanoseconds now(Timeline timeline = Timeline::steady) const noexcept {
    if (manual_) return manual_->now(timeline);
    if (timeline == Timeline::wall) return std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::steady_clock::now().time_since_epoch();
  }

  /// How long it is until `moment`, or zero.
  [[nodiscard]] std::chrono::nanoseconds until(Moment moment) const noexcept {
    if (moment.since_epoch == end_of_time) return end_of_time;
    return std::max(moment.since_epoch - now(moment.timeline), {});
  }

  /// Where `moment` lies on the steady clock, unless the wall clock is set.
  [[nodiscard]] std::chrono::nanoseconds on_steady(Moment moment) const noexcept {
    if (moment.timeline == Timeline::steady || moment.since_epoch == end_of_time) return moment.since_epoch;
    const std::chrono::nanoseconds ahead = moment.since_epoch - now(Timeline::wall);
    return ahead.count() > 0 ? later(now(), ahead) : std::max(now() + ahead, {});
  }

  /// Null for the real clocks.
  [[nodiscard]] ManualTime* manual() const noexcept { return manual_.get(); }

 private:
  Ref<ManualTime> manual_;
};

}  // namespace filch::detail
