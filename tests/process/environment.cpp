// Signals, limits and settings that come from outside the program.
#include <sched.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "scenario.hpp"

namespace scenario {
namespace {

using std::chrono::steady_clock;
using namespace std::chrono_literals;

/// Waits in every way, and checks that no wait ends before its time.
void wait_in_every_way() {
  const auto slow_seven = [] { return std::this_thread::sleep_for(5ms), 7; };
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 2}.make();
    EXPECT(pool->submit(slow_seven).get() == 7);
    const filch::Future<int> slow = pool->submit(slow_seven);
    pool->wait_idle();
    EXPECT(slow.ready());
    filch::Promise<void> unkept;
    const auto start = steady_clock::now();
    EXPECT(unkept.get_future().wait_for(5ms) == std::future_status::timeout);
    EXPECT(!pool->await_termination(5ms));
    EXPECT(steady_clock::now() - start >= 10ms);
  }
  filch::ScheduledThreadPoolExecutor timers;
  const auto due = steady_clock::now() + 5ms;
  EXPECT(timers.schedule_at(due, steady_clock::now).get() >= due);
  EXPECT(filch::join(slow_seven, slow_seven) == std::tuple(7, 7));
  filch::ThreadPoolExecutor full{
      {.core_threads = 1, .queue = filch::WorkQueue::handoff(), .rejection = filch::Rejection::block()}};
  full.execute(slow_seven);
  EXPECT(full.submit(seven).get() == 7);
}

std::atomic<int> signals_caught = 0;

// The handler has no SA_RESTART. The second pass steers the signals to the pools' threads.
const Named signals("signals-during-waits", [] {
  struct sigaction action{};
  action.sa_handler = [](int) { ++signals_caught; };
  sigaction(SIGALRM, &action, nullptr);
  const itimerval often{.it_interval = {0, 500}, .it_value = {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  wait_in_every_way();

  filch::ThreadPoolExecutor pool;
  filch::ScheduledThreadPoolExecutor timers;
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  const auto due = steady_clock::now() + 20ms;
  EXPECT(timers.schedule_at(due, steady_clock::now).get() >= due);
  pool.submit(wait_in_every_way).get();
  EXPECT(signals_caught > 10);
});

const Named stop_and_continue("stop-and-continue", [] {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    for (int round = 0; round < 2; ++round) wait_in_every_way();
    EXPECT(common_pool_works());
    std::_Exit(0);
  }
  int status = 0;
  int stops = 0;
  for (; kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status);
       ++stops) {
    std::this_thread::sleep_for(3ms);
    kill(child, SIGCONT);
    std::this_thread::sleep_for(2ms);
  }
  EXPECT(status == 0 && stops > 1);
});

const Named thread_limit("low-thread-limit", [] {
  constexpr uid_t nobody = 65534;
  if (geteuid() == 0 && setuid(nobody) != 0) std::_Exit(77);  // Root has no limit; Meson reads 77 as a skip.
  rlimit generous{};
  getrlimit(RLIMIT_NPROC, &generous);
  const rlimit no_more{0, generous.rlim_max};
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 8}.make();
    setrlimit(RLIMIT_NPROC, &no_more);
    EXPECT(throws<filch::RejectedExecution>([&] { pool->execute(seven); }));
    EXPECT(filch::join(seven, seven) == std::tuple(7, 7));
    setrlimit(RLIMIT_NPROC, &generous);
    EXPECT(pool->submit(seven).get() == 7);
    setrlimit(RLIMIT_NPROC, &no_more);
    for (filch::Future<int>& future : pool->invoke_all(std::vector(200, &seven))) EXPECT(future.get() == 7);
  }
  std::_Exit(0);  // LeakSanitizer would need a thread.
});

const Named one_cpu("one-cpu", [] {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
  unsetenv("FILCH_THREADS");
  EXPECT(filch::available_cores() == 1);
  EXPECT(filch::ForkJoinPool::common().parallelism() == 1);
  EXPECT(filch::ThreadPoolExecutor().options().max_threads == 1);
  EXPECT(common_pool_works());
  wait_in_every_way();
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 8}.make();
    for (int task = 0; task < 500; ++task) EXPECT(pool->submit(seven).get() == 7);
  }
});

const Named threads_variable("FILCH_THREADS", [] {
  for (const char* bad : {"many", "0", "-1", "3 ", "99999999999999999999"}) {
    setenv("FILCH_THREADS", bad, 1);
    EXPECT(throws<std::invalid_argument>(filch::ForkJoinPool::common));
  }
  setenv("FILCH_THREADS", "5", 1);
  EXPECT(filch::ForkJoinPool::common().parallelism() == 5);
  EXPECT(common_pool_works());
});

const Named configure("configure_common", [] {
  setenv("FILCH_THREADS", "5", 1);
  EXPECT(throws<std::invalid_argument>([] { filch::ForkJoinPool::configure_common({.parallelism = 0}); }));
  filch::ForkJoinPool::configure_common({.parallelism = 3});
  EXPECT(throws<std::logic_error>([] { filch::ForkJoinPool::configure_common({}); }));
  EXPECT(filch::ForkJoinPool::common().parallelism() == 3);
  EXPECT(common_pool_works());
});

long peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

long resident_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// The arguments are the number of forks, and the most bytes that each may take with its handle.
const Named wide("pending-forks", [] {
  const long count = std::stol(arguments[0]);
  const long before = peak_bytes();
  filch::ForkJoinPool({.parallelism = 1}).invoke([&] {
    const auto start = [](long index) { return filch::fork([index] { return index; }); };
    std::vector<decltype(start(0))> forks;
    forks.reserve(static_cast<std::size_t>(count));
    for (long index = 0; index < count; ++index) forks.push_back(start(index));
    EXPECT(peak_bytes() - before < count * std::stol(arguments[1]));
    long sum = 0;
    for (auto& fork : forks) sum += fork.join();
    EXPECT(sum == count * (count - 1) / 2);
    // Only the handles are left.
    EXPECT(resident_bytes() - before < count * 8 + 1'500'000);
  });
});

}  // namespace
}  // namespace scenario
