#include "harness/runtimes.hpp"

#include <filch/available_cores.hpp>
#include <filch/fork_join_pool.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/version.h>

#include <asio/version.hpp>
#include <map>
#include <sstream>

#if FILCH_BENCH_OPENMP
#include <omp.h>
#endif
#if FILCH_BENCH_TASKFLOW
#include <pthread.h>
#include <taskflow/taskflow.hpp>
#endif

namespace bench {
namespace {

tbb::global_control allow_tbb_threads(int threads) {
  return {tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(threads)};
}

}  // namespace

void Filch::with_threads(int threads, const Turn& turn) {
  if (threads == filch::ForkJoinPool::common().parallelism()) return turn();
  static std::map<int, filch::ForkJoinPool> pools;
  pools.try_emplace(threads, filch::ForkJoinOptions{.parallelism = threads}).first->second.invoke(turn);
}

void Tbb::with_threads(int threads, const Turn& turn) {
  if (threads == tbb::info::default_concurrency()) return turn();
  const auto limit = allow_tbb_threads(threads);
  tbb::task_arena{threads}.execute(turn);
}

void TbbExecutor::with_threads(int threads, const Turn& turn) {
  const auto limit = allow_tbb_threads(threads + 1);  // oneTBB counts the submitting thread
  turn();
}

#if FILCH_BENCH_OPENMP
void OpenMp::with_threads(int threads, const Turn& turn) {
  omp_set_num_threads(threads);
  turn();
}
#endif

#if FILCH_BENCH_TASKFLOW
static std::size_t exchange_default_stack_size(std::size_t size) {
  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  std::size_t before = 0;
  pthread_attr_getstacksize(&attributes, &before);
  pthread_attr_setstacksize(&attributes, size);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  return before;
}

void Taskflow::with_threads(int threads, const Turn& turn) {
  static std::map<int, tf::Executor> executors;
  // Its waiters nest unrelated tasks, which overflows the usual stack on UTS T3.
  const std::size_t usual_stack = exchange_default_stack_size(std::size_t{1} << 30);
  executor = &executors.try_emplace(threads, static_cast<std::size_t>(threads)).first->second;
  exchange_default_stack_size(usual_stack);
  executor->async([&] { turn(); }).get();
}
#endif

int default_threads() { return filch::available_cores(); }

std::string versions() {
  std::ostringstream text;
  text << "filch " FILCH_BENCH_VERSION ", oneTBB " << TBB_runtime_version() << ", Asio "
       << ASIO_VERSION / 100'000 << '.' << ASIO_VERSION / 100 % 1000 << '.' << ASIO_VERSION % 100;
#if FILCH_BENCH_OPENMP
  text << ", OpenMP " << _OPENMP;
#endif
#if FILCH_BENCH_TASKFLOW
  text << ", Taskflow " << tf::version();
#endif
  text << ", " FILCH_BENCH_COMPILER;
  return text.str();
}

}  // namespace bench
