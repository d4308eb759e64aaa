// The machine's clock is never set here, so these reach the alarm by moving its time instead.
#include <filch/detail/os_timers.hpp>

#include "support/helpers.hpp"

TEST_CASE("a wall alarm ends a sleep at its wall time, whatever the steady deadline") {
  using namespace std::chrono_literals;
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch(); };
  filch::detail::os::WallAlarm alarm;
  alarm.set(now() + 1h);
  const auto due = now() + 20ms;
  std::thread setter([&] { alarm.set(due); });
  alarm.sleep(filch::detail::never);
  CHECK(now() >= due);
  setter.join();
}
