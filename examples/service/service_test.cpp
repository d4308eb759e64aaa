// Runs days of the service's schedule on a ManualClock, across both daylight-saving changes.
#include "service.hpp"

#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace {

using namespace std::chrono;
using namespace std::chrono_literals;

/// What the service logs in the three days from noon UTC on `day`, if its third attempt to connect succeeds.
std::string log_of(const char* zone, sys_days day) {
  setenv("TZ", zone, 1);
  tzset();
  filch::ManualClock clock(day + 12h);
  std::ostringstream log;
  const auto write = [&](const std::string& line) {
    const std::time_t now = system_clock::to_time_t(clock.wall_now());
    std::tm local{};
    log << std::put_time(localtime_r(&now, &local), "%d %R ") << line << '\n';
  };
  const service::Service running([tries = 0]() mutable { return ++tries == 3; }, write, 35h, &clock);
  clock.advance(72h);
  return log.str();
}

bool is_same(const std::string& got, const std::string& wanted) {
  if (got != wanted) std::cerr << "got:\n" << got << "wanted:\n" << wanted;
  return got == wanted;
}

}  // namespace

int main() {
  const bool in_spring = is_same(log_of("CET-1CEST,M3.5.0,M10.5.0/3", 2030y / March / 29),
                                 "29 13:00 no connection, retrying in 100 ms\n"
                                 "29 13:00 no connection, retrying in 200 ms\n"
                                 "29 13:00 connected\n"
                                 "30 03:00 nightly job\n"
                                 "31 00:00 heartbeat\n"
                                 "31 03:00 nightly job\n"
                                 "01 03:00 nightly job\n"
                                 "01 12:00 heartbeat\n");
  // In this zone 03:00 comes twice on the 27th.
  const bool in_autumn = is_same(log_of("EET-2EEST,M3.5.0/3,M10.5.0/4", 2030y / October / 25),
                                 "25 15:00 no connection, retrying in 100 ms\n"
                                 "25 15:00 no connection, retrying in 200 ms\n"
                                 "25 15:00 connected\n"
                                 "26 03:00 nightly job\n"
                                 "27 02:00 heartbeat\n"
                                 "27 03:00 nightly job\n"
                                 "28 03:00 nightly job\n"
                                 "28 12:00 heartbeat\n");
  return in_spring && in_autumn ? 0 : 1;
}
