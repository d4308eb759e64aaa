// A service with a heartbeat, a retry with back-off, and a job at 03:00 local time.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <functional>
#include <string>

namespace service {

using namespace std::chrono_literals;
using std::chrono::system_clock;

/// The next 03:00 local time after `time`, once a day. It asks the calendar, as a day may have 23 or 25
/// hours.
inline system_clock::time_point next_three_o_clock(system_clock::time_point time) {
  const std::time_t seconds = system_clock::to_time_t(time);
  std::tm local{};
  localtime_r(&seconds, &local);
  if (local.tm_hour >= 3) ++local.tm_mday;
  local.tm_hour = 3;
  local.tm_min = local.tm_sec = 0;
  local.tm_isdst = -1;
  return system_clock::from_time_t(std::mktime(&local));
}

class Service {
 public:
  using Log = std::function<void(const std::string&)>;

  /// `connect` is tried until it returns true. A test passes a `clock`.
  Service(std::function<bool()> connect, Log log, std::chrono::milliseconds heartbeat_period,
          filch::ManualClock* clock = nullptr)
      : connect_(std::move(connect)), log_(std::move(log)), timers_({.name = "service", .clock = clock}) {
    // After a stall, one heartbeat says as much as a hundred, and one nightly job does the work of several.
    const filch::PeriodicOptions latest_only{.missed = filch::Missed::skip};
    heartbeat_ = timers_.schedule_at_fixed_rate(
        heartbeat_period, heartbeat_period, [this] { log_("heartbeat"); }, latest_only);
    nightly_ = timers_.schedule_recurring(next_three_o_clock, [this] { log_("nightly job"); }, latest_only);
    timers_.schedule(0s, [this] { try_to_connect(100ms); });
  }

 private:
  void try_to_connect(std::chrono::milliseconds back_off) {
    if (connect_()) return log_("connected");
    log_("no connection, retrying in " + std::to_string(back_off.count()) + " ms");
    const auto longer = std::min<std::chrono::milliseconds>(back_off * 2, 30s);
    try {
      timers_.schedule(back_off, [this, longer] { try_to_connect(longer); });
    } catch (const filch::RejectedExecution& rejection) {
      if (rejection.reason() != filch::RejectReason::shut_down) throw;
    }
  }

  // Members are destroyed last to first, so every timer has ended before what it uses goes.
  std::function<bool()> connect_;
  Log log_;
  filch::ScheduledThreadPoolExecutor timers_;
  filch::PeriodicTask heartbeat_;
  filch::PeriodicTask nightly_;
};

}  // namespace service
