#pragma once

#include <chrono>
#include <filch/detail/ref.hpp>
#include <filch/duration.hpp>

namespace filch {

namespace detail {
class ManualTime;
class TimeSource;
}  // namespace detail

/// A clock for tests, which moves only when told to. Give it to any number of scheduled pools.
/// Moving it from a task of one of those pools, or from one of their timers, throws std::logic_error.
class ManualClock {
 public:
  /// Starts at the real time.
  ManualClock();
  /// Starts with the given wall time.
  explicit ManualClock(std::chrono::system_clock::time_point wall_time);
  ManualClock(const ManualClock&) = delete;
  ManualClock& operator=(const ManualClock&) = delete;
  ~ManualClock();

  [[nodiscard]] std::chrono::steady_clock::time_point now() const noexcept;
  [[nodiscard]] std::chrono::system_clock::time_point wall_now() const noexcept;

  /// Lets `time` pass. It stops at every deadline on the way, and returns when those runs are over.
  void advance(Duration time);

  /// A stall: `time` passes all at once. It returns when what became due has run.
  void jump(Duration time);

  /// Sets the wall time alone, forwards or backwards. It returns when what became due has run.
  void set_wall_time(std::chrono::system_clock::time_point wall_time);

 private:
  friend class detail::TimeSource;
  detail::Ref<detail::ManualTime> time_;
};

}  // namespace filch
