#pragma once

#include <chrono>
#include <cstdint>
#include <filch/detail/timer.hpp>
#include <filch/periodic_task.hpp>

namespace filch::detail {

class TimeSource;

/// When a periodic task's runs are due.
class Cadence {
 public:
  // These check their arguments, and plan the first run.
  static Cadence fixed_rate(const TimeSource& time, Duration initial_delay, Duration period,
                            const PeriodicOptions& options);
  static Cadence fixed_delay(const TimeSource& time, Duration initial_delay, Duration delay,
                             const PeriodicOptions& options);
  static Cadence recurring(const TimeSource& time, Recurrence next, const PeriodicOptions& options);

  /// When the planned run is due, jitter included.
  [[nodiscard]] Moment planned() const noexcept;
  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }

  /// The planned run is starting.
  void start_run(const TimeSource& time) noexcept;

  /// Plans the run after it, and returns how many it skipped. It throws what the recurrence throws.
  std::uint64_t plan_next(const TimeSource& time);

  /// Destroys the recurrence.
  void discard() noexcept { next_ = nullptr; }

 private:
  enum class Rule : std::uint8_t { fixed_rate, fixed_delay, recurring };

  Cadence(Rule rule, const PeriodicOptions& options);
  void start_after(const TimeSource& time, Duration initial_delay, Duration interval, const char* name);
  void step_calendar();
  std::uint64_t skip_calendar();
  void draw_jitter() noexcept;

  Recurrence next_;
  std::chrono::nanoseconds interval_{};
  std::chrono::nanoseconds on_grid_{};  // The planned run, without jitter.
  std::chrono::nanoseconds behind_{};   // How late the current run started, if that matters.
  std::chrono::nanoseconds most_jitter_;
  std::chrono::nanoseconds jitter_{};
  Rule rule_;
  Missed missed_;
  bool has_ended_ = false;
};

}  // namespace filch::detail
