// Usage: activity
// Prints what a ForkJoinPool's scheduling costs for each million tasks, at 2, 16 and 64 threads.
#include <cstdint>
#include <cstdio>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/for.hpp>
#include <vector>

namespace {

/// Each returns how many tasks it made.
std::int64_t joins(int n) {
  if (n < 2) return 0;
  const auto [a, b] = filch::join([n] { return joins(n - 1); }, [n] { return joins(n - 2); });
  return a + b + 1;
}

std::int64_t groups(int depth) {
  if (depth == 0) return 0;
  std::int64_t below[10];
  filch::TaskGroup group;
  for (std::int64_t& count : below) group.run([&count, depth] { count = groups(depth - 1) + 1; });
  group.wait();
  std::int64_t total = 0;
  for (const std::int64_t count : below) total += count;
  return total;
}

/// A task here is a thousand elements.
std::int64_t loops() {
  constexpr int passes = 1000;
  std::vector<float> values(1'000'000);
  for (int pass = 0; pass < passes; ++pass) {
    filch::parallel_for(0, values.size(), [data = values.data()](std::size_t i) { data[i] += 1; });
  }
  return static_cast<std::int64_t>(values.back()) * std::ssize(values) / 1000;
}

std::int64_t submissions(filch::ForkJoinPool& pool) {
  constexpr int tasks = 1'000'000;
  for (int task = 0; task < tasks; ++task) pool.execute([] {});
  pool.wait_idle();
  return tasks;
}

void report(const char* workload, std::int64_t (*run)(filch::ForkJoinPool&)) {
  for (const int threads : {2, 16, 64}) {
    filch::ForkJoinPool pool{{.parallelism = threads}};
    const double millions = static_cast<double>(run(pool)) / 1e6;
    const filch::Activity activity = pool.activity();
    std::printf("| %s | %d |", workload, threads);
    for (const std::uint64_t count : {activity.steals, activity.failed_steals, activity.wakes,
                                      activity.membarriers, activity.system_calls()}) {
      std::printf(" %.1f |", static_cast<double>(count) / millions);
    }
    std::puts("");
  }
}

}  // namespace

int main() {
  std::puts("| Workload | Threads | Steals | Failed steals | Wakes | `membarrier` | All system calls |");
  std::puts("|---|--:|--:|--:|--:|--:|--:|");
  report("fib(35)", [](filch::ForkJoinPool& pool) { return pool.invoke([] { return joins(35); }); });
  report("skynet", [](filch::ForkJoinPool& pool) { return pool.invoke([] { return groups(7); }); });
  report("loops", [](filch::ForkJoinPool& pool) { return pool.invoke(loops); });
  report("`execute`", submissions);
}
