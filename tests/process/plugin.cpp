// A shared library that uses the common pool. It is built twice.
#include <atomic>
#include <filch/fork_join_pool.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/when.hpp>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

#pragma GCC visibility push(default)
extern "C" {

/// Returns 7, by way of tasks whose code is in this library.
int plugin_work() {
  filch::ForkJoinPool& pool = filch::ForkJoinPool::common();
  const auto [one, two] = filch::join([] { return 1; }, [] { return 2; });
  auto text = pool.submit([](const std::stop_token&) { return std::string("a"); });
  return one + two + pool.submit([] { return 2; }).then(pool, [](int n) { return n + 1; }).get() +
         static_cast<int>(text.get().size());
}

/// These return 7 too. Each ends on a task that a worker may still be busy finishing.
int plugin_continue() {
  filch::ForkJoinPool& pool = filch::ForkJoinPool::common();
  return pool.submit([] { return 6; }).then(pool, [](int n) { return n + 1; }).get();
}

int plugin_gather() {
  std::vector<filch::Future<int>> parts;
  for (int part : {3, 4}) parts.push_back(filch::ForkJoinPool::common().submit([part] { return part; }));
  parts = filch::when_all(filch::when_any(parts).get().futures).get();
  return parts[0].get() + parts[1].get();
}

int plugin_time(filch::ScheduledThreadPoolExecutor& timers) {
  return timers.schedule(0s, [] { return 7; }).get();
}

int plugin_relay(filch::ScheduledThreadPoolExecutor& timers) {
  return timers.schedule(0s, filch::ForkJoinPool::common(), [] { return 7; }).get();
}

int plugin_repeat(filch::ScheduledThreadPoolExecutor& timers) {
  std::atomic<int> result = 0;
  const filch::PeriodicTask task = timers.schedule_at_fixed_rate(0s, 1us, [&result] { result = 7; });
  while (result == 0) std::this_thread::yield();
  return result;
}

filch::ForkJoinPool* plugin_current_pool() { return &filch::ForkJoinPool::current(); }
}
#pragma GCC visibility pop
