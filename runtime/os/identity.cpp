#include <sys/prctl.h>
#include <unistd.h>

#include <ctime>
#include <filch/detail/os_threads.hpp>

namespace filch::detail::os {

ThreadIdentity own_identity() noexcept {
  ThreadIdentity identity{.process = getpid(), .id = gettid()};
  prctl(PR_GET_NAME, identity.name.data());
  return identity;
}

std::int64_t coarse_nanoseconds() noexcept {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace filch::detail::os
