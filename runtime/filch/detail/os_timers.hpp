// What punctual timers need from Linux.
#pragma once

#include <chrono>
#include <filch/duration.hpp>

namespace filch::detail::os {

/// Keeps the kernel from putting off the calling thread's wake-ups, which by default it may do by 50 µs.
void drop_timer_slack() noexcept;

/// A sleep that ends at a deadline, at a wall time however the wall clock gets there, or on request.
class WallAlarm {
 public:
  /// Throws std::system_error if the process has no file descriptors left.
  WallAlarm();

  /// Replaces the wall time at which `sleep` ends, also for a sleep in progress. `nanoseconds::max()` is
  /// never.
  void set(std::chrono::nanoseconds since_1970) noexcept;

  /// May return early. Only one thread at a time may call it.
  void sleep(Deadline deadline) noexcept;

  /// Ends the sleep that is in progress, or else the next one.
  void interrupt() noexcept;

 private:
  class Descriptor {
   public:
    explicit Descriptor(int opened);
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    const int number;
  };

  Descriptor wall_timer_;
  Descriptor steady_timer_;  // The time-out of poll() itself may be late by a thousandth of its length.
  Descriptor event_;
};

}  // namespace filch::detail::os
