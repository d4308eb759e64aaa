// Recursive parallelism on each runtime: join(), fork_and_call() and Group.
// They are inlined, so that a workload is compiled as if it called its runtime directly.
#pragma once

#include <filch/join.hpp>
#include <filch/task_group.hpp>

#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_group.h>

#include <utility>

#if FILCH_BENCH_TASKFLOW
#include <taskflow/taskflow.hpp>
#endif

#include "harness/runtimes.hpp"

namespace bench {

/// Has run(f) and wait().
template <class Runtime>
struct Group;

/// Forks `f`, calls `g`, joins `f`, and returns both results. A runtime without such a fork uses its group.
template <class Runtime, class F, class G>
[[gnu::always_inline]] inline auto fork_and_call(Runtime, F f, G g) {
  std::pair<decltype(f()), decltype(g())> results;
  Group<Runtime> group;
  group.run([&] { results.first = f(); });
  results.second = g();
  group.wait();
  return results;
}

/// Runs `f` and `g`, perhaps in parallel, and returns both results.
template <class F, class G>
[[gnu::always_inline]] inline auto join(Filch, F f, G g) {
  return filch::join(std::move(f), std::move(g));
}

template <class F, class G>
[[gnu::always_inline]] inline auto fork_and_call(Filch, F f, G g) {
  auto forked = filch::fork(std::move(f));
  auto second = g();
  return std::pair{forked.join(), std::move(second)};
}

template <>
struct Group<Filch> : filch::TaskGroup {};

template <class F, class G>
[[gnu::always_inline]] inline auto join(Tbb, F f, G g) {
  std::pair<decltype(f()), decltype(g())> results;
  tbb::parallel_invoke([&] { results.first = f(); }, [&] { results.second = g(); });
  return results;
}

template <>
struct Group<Tbb> : tbb::task_group {};

#if FILCH_BENCH_TASKFLOW
template <>
struct Group<Taskflow> {
  template <class F>
  void run(F f) {
    group.silent_async(std::move(f));
  }
  void wait() { group.corun(); }

  tf::TaskGroup group = Taskflow::executor->task_group();
};

template <class F, class G>
[[gnu::always_inline]] inline auto join(Taskflow taskflow, F f, G g) {
  return fork_and_call(taskflow, std::move(f), std::move(g));
}
#endif

template <class F, class G>
[[gnu::always_inline]] inline auto join(Serial, F f, G g) {
  asm volatile("");  // or GCC finds the recursion pure, and skips repeated calls
  return std::pair{f(), g()};
}

template <class F, class G>
[[gnu::always_inline]] inline auto fork_and_call(Serial serial, F f, G g) {
  return join(serial, f, g);
}

template <>
struct Group<Serial> {
  template <class F>
  void run(F f) {
    f();
  }
  void wait() {}
};

}  // namespace bench
