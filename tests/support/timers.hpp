// What the tests of timers share.
#pragma once

#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>
#include <latch>
#include <memory>

#include "support/helpers.hpp"

namespace test {

/// A scheduled pool on a manual clock, with a log of its errors.
struct ManualTimers {
  explicit ManualTimers(filch::ScheduledOptions options = {}) : timers(complete(std::move(options))) {}

  /// Whole seconds since the start.
  [[nodiscard]] long seconds() const {
    return static_cast<long>((clock.now() - start) / std::chrono::seconds(1));
  }

  filch::ManualClock clock;
  const std::chrono::steady_clock::time_point start = clock.now();
  ErrorLog errors;
  filch::ScheduledThreadPoolExecutor timers;

 private:
  filch::ScheduledOptions complete(filch::ScheduledOptions options) {
    options.clock = &clock;
    options.on_error = errors.handler();
    return options;
  }
};

/// Stops the first task that passes through it until `open`.
class Turnpike {
 public:
  void pass() {
    if (!is_reached_.exchange(true)) reached_.count_down();
    opened_.wait();
  }
  void await_arrival() { reached_.wait(); }
  void open() { opened_.count_down(); }

 private:
  std::atomic<bool> is_reached_{false};
  std::latch reached_{1};
  std::latch opened_{1};
};

}  // namespace test
