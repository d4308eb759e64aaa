#include <charconv>
#include <cstdlib>
#include <filch/fork_join_pool.hpp>
#include <stdexcept>
#include <string_view>

#include "fork_join_core.hpp"

namespace filch {
namespace {

// Never destroyed, so that static destructors can use it; and no lock, which a fork() could leave held.
constinit std::atomic<ForkJoinPool*> common_pool{nullptr};

ForkJoinOptions options_from_environment() {
  ForkJoinOptions options{.name = "filch"};
  const char* variable = std::getenv("FILCH_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return options;
  std::int64_t threads = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), threads);
  if (error != std::errc() || end != text.data() + text.size()) {
    detail::refuse_option("FILCH_THREADS", std::string(text), "must be a whole number");
  }
  options.parallelism = Count(threads).checked("FILCH_THREADS", 1, detail::ForkJoinCore::most_threads);
  return options;
}

}  // namespace

/// Returns the new pool, or null if another thread was quicker.
ForkJoinPool* ForkJoinPool::install_common(ForkJoinPool* expected, ForkJoinOptions options) {
  options.hooks.terminated = nullptr;  // It never terminates, but a pool that loses the race here does.
  std::unique_ptr<ForkJoinPool> pool(new ForkJoinPool(std::move(options), true));
  return common_pool.compare_exchange_strong(expected, pool.get()) ? pool.release() : nullptr;
}

ForkJoinPool& ForkJoinPool::common() {
  for (;;) {
    ForkJoinPool* pool = common_pool.load();
    if (pool != nullptr && !pool->core().is_inherited()) [[likely]] {
      return *pool;
    }
    install_common(pool, pool != nullptr ? pool->fork_join_core().options() : options_from_environment());
  }
}

void ForkJoinPool::configure_common(ForkJoinOptions options) {
  ForkJoinPool* pool = common_pool.load();
  if ((pool != nullptr && !pool->core().is_inherited()) ||
      install_common(pool, std::move(options)) == nullptr) {
    throw std::logic_error("filch: configure_common must come before the common pool's first use");
  }
}

detail::ForkJoinCore& detail::common_core() {
  return static_cast<ForkJoinCore&>(ForkJoinPool::common().core());
}

}  // namespace filch
