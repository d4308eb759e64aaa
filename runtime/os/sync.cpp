#include <filch/detail/sync.hpp>

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>
#include <filch/detail/probe.hpp>

namespace filch::detail {

using namespace std::chrono_literals;

bool futex_wait(Futex& word, std::uint32_t expected, std::chrono::steady_clock::time_point deadline) {
  const std::chrono::nanoseconds since_boot = deadline.time_since_epoch();
  if (since_boot < 0ns) return false;
  const timespec limit{.tv_sec = since_boot / 1s, .tv_nsec = (since_boot % 1s).count()};
  const timespec* timeout = deadline == std::chrono::steady_clock::time_point::max() ? nullptr : &limit;
  count_activity(Counter::futex_waits);
  const Probe::Sleep probed;
  return syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, timeout, nullptr,
                 FUTEX_BITSET_MATCH_ANY) == 0 ||
         errno != ETIMEDOUT;
}

static void futex_wake(Futex& word, int sleepers) {
  count_activity(Counter::futex_wakes);
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, sleepers);
}

void futex_wake_one(Futex& word) { futex_wake(word, 1); }
void futex_wake_all(Futex& word) { futex_wake(word, INT_MAX); }

// Registering takes milliseconds once a process has several threads, so it is done when the library loads.
// A child of fork() inherits the registration.
bool has_heavy_barrier() {
  static const bool registered =
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
  return registered;
}
[[maybe_unused]] static const bool registered_at_load = has_heavy_barrier();

void heavy_barrier() {
  count_activity(Counter::membarriers);
  // Once registered, it fails only while the kernel is short of memory.
  while (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) yield_cpu();
}

void yield_cpu() {
  count_activity(Counter::yields);
  sched_yield();
}

// Then nothing can change while a thread spins.
static const bool has_one_cpu = [] {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
}();

bool Spin::again() {
  // The awaited thread may be queued behind this one on the same CPU.
  constexpr auto yield_interval = 3us;
  if (has_one_cpu || elapsed_ - last_yield_ >= yield_interval) {
    last_yield_ = elapsed_;
    yield_cpu();
  } else {
    cpu_relax();
  }
  const auto now = std::chrono::steady_clock::now();
  if (start_.time_since_epoch() == 0ns) start_ = now;
  elapsed_ = now - start_;
  return elapsed_ < budget_;
}

}  // namespace filch::detail
