// The contestants. Each is a tag that adapters overload on, and knows how to run on a number of threads.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "harness/row.hpp"

namespace tf {
class Executor;
}

namespace bench {

using Turn = std::function<void()>;

/// A contestant whose workload makes its own pool, of Trial::threads() threads.
struct OwnThreads {
  static constexpr bool built = true;
  static void with_threads(int /*threads*/, const Turn& turn) { turn(); }
};

/// Plays on the main thread with the common pool, as most programs do, if that has the right size;
/// otherwise inside ForkJoinPool::invoke.
struct Filch {
  static constexpr std::string_view name = "filch";
  static constexpr bool built = true;
  static void with_threads(int threads, const Turn& turn);
};

/// Likewise plays in the implicit arena if that has the right size, and otherwise inside a task_arena.
struct Tbb {
  static constexpr std::string_view name = "oneTBB";
  static constexpr bool built = true;
  static void with_threads(int threads, const Turn& turn);
};

/// std::execution::par, which libstdc++ runs on oneTBB.
struct StdPar : Tbb {
  static constexpr std::string_view name = "std::par";
};

/// For rows that construct a filch executor and submit to it from outside.
struct FilchExecutor : OwnThreads {
  static constexpr std::string_view name = Filch::name;
};

/// For rows that construct a task_arena and enqueue to it from outside. Allows threads() workers.
struct TbbExecutor : OwnThreads {
  static constexpr std::string_view name = Tbb::name;
  static void with_threads(int threads, const Turn& turn);
};

struct OpenMp {
  static constexpr std::string_view name = "OpenMP";
  static constexpr bool built = FILCH_BENCH_OPENMP;
  static void with_threads(int threads, const Turn& turn);
};

/// Plays on a worker of `executor`, because only a worker can wait without blocking.
struct Taskflow {
  static constexpr std::string_view name = "Taskflow";
  static constexpr bool built = FILCH_BENCH_TASKFLOW;
  static inline tf::Executor* executor = nullptr;
  static void with_threads(int threads, const Turn& turn);
};

struct Asio : OwnThreads {
  static constexpr std::string_view name = "Asio";
};

struct Serial : OwnThreads {
  static constexpr std::string_view name = "serial";
};

/// The thread count when none is asked for.
int default_threads();

/// The name and version of each contestant, and of the compiler.
std::string versions();

}  // namespace bench
