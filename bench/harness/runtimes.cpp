#include "harness/runtimes.hpp"

#include <filch/available_cores.hpp>
#if FILCH_BENCH_STEALING
#include <filch/fork_join_pool.hpp>
#endif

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

namespace bench {
namespace {

tbb::global_control allow_tbb_threads(int threads) {
  return {tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(threads)};
}

}  // namespace

#if FILCH_BENCH_STEALING
void Filch::with_threads(int threads, const Turn& turn) {
  if (threads == filch::ForkJoinPool::common().parallelism()) return turn();
  static std::map<int, filch::ForkJoinPool> pools;
  pools.try_emplace(threads, filch::ForkJoinOptions{.parallelism = threads}).first->second.invoke(turn);
}
#endif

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

int default_threads() { return filch::available_cores(); }

std::string versions() {
  std::ostringstream text;
  text << "filch " FILCH_BENCH_VERSION ", oneTBB " << TBB_runtime_version() << ", Asio "
       << ASIO_VERSION / 100'000 << '.' << ASIO_VERSION / 100 % 1000 << '.' << ASIO_VERSION % 100;
#if FILCH_BENCH_OPENMP
  text << ", OpenMP " << _OPENMP;
#endif
  text << ", " FILCH_BENCH_COMPILER;
  return text.str();
}

}  // namespace bench
