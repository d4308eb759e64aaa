// Calls into every module, so that linking proves the library whole.
#include <filch/parallel.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>

#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
  std::vector<int> numbers(1000);
  filch::parallel_for(0, numbers.size(), [&](auto i) { numbers[i] = 999 - static_cast<int>(i); });
  filch::parallel_sort(numbers);

  filch::ThreadPoolExecutor pool{filch::presets::fixed(1)};
  filch::ScheduledThreadPoolExecutor timers{filch::presets::scheduled(1)};
  std::printf("sum %d, second %d, answer %d, timer %s\n", std::accumulate(numbers.begin(), numbers.end(), 0),
              numbers[1], pool.submit([] { return 42; }).get(),
              timers.schedule(std::chrono::milliseconds{1}, [] { return "fired"; }).get());
}
