#include <filch/detail/os_timers.hpp>

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filch/detail/probe.hpp>
#include <system_error>

namespace filch::detail::os {
namespace {

using namespace std::chrono_literals;

// Arming a timer also clears its earlier expiry. A time of zero would disarm it.
void arm(int timer, std::chrono::nanoseconds since_epoch) noexcept {
  const std::chrono::nanoseconds time = std::max(since_epoch, 1ns);
  const itimerspec setting{.it_interval = {},
                           .it_value = {.tv_sec = time / 1s, .tv_nsec = (time % 1s).count()}};
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace

void drop_timer_slack() noexcept { prctl(PR_SET_TIMERSLACK, 1UL); }

WallAlarm::Descriptor::Descriptor(int opened) : number(opened) {
  if (opened < 0)
    throw std::system_error(errno, std::system_category(), "filch: cannot watch the wall clock");
}

WallAlarm::Descriptor::~Descriptor() { close(number); }

WallAlarm::WallAlarm()
    : wall_timer_(timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC)),
      steady_timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)),
      event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void WallAlarm::set(std::chrono::nanoseconds since_1970) noexcept { arm(wall_timer_.number, since_1970); }

void WallAlarm::sleep(Deadline deadline) noexcept {
  arm(steady_timer_.number, deadline.time_since_epoch());
  std::array<pollfd, 3> watched{
      {{event_.number, POLLIN, 0}, {wall_timer_.number, POLLIN, 0}, {steady_timer_.number, POLLIN, 0}}};
  const Probe::Sleep probed;
  poll(watched.data(), watched.size(), -1);
  eventfd_t interrupts = 0;
  if (watched[0].revents != 0) eventfd_read(event_.number, &interrupts);
}

void WallAlarm::interrupt() noexcept { eventfd_write(event_.number, 1); }

}  // namespace filch::detail::os
