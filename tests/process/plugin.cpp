// A shared library that uses the common pool. It is built twice.
#include <filch/fork_join_pool.hpp>
#include <string>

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

filch::ForkJoinPool* plugin_current_pool() { return &filch::ForkJoinPool::current(); }
}
#pragma GCC visibility pop
