// A shared library that uses the common pool. It is built twice.
#include <filch/fork_join_pool.hpp>
#include <filch/when.hpp>
#include <string>
#include <vector>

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

/// These return 7 too. Each ends on a future that one worker completes while another may be passing it on.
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

filch::ForkJoinPool* plugin_current_pool() { return &filch::ForkJoinPool::current(); }
}
#pragma GCC visibility pop
