// One test body over all three pools. They share an interface, so the kind is chosen at run time.
#pragma once

#include <atomic>
#include <filch/fork_join_pool.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>
#include <latch>
#include <memory>
#include <string>

namespace test {

using Pool = filch::detail::ExecutorFront;

enum class PoolKind { thread_pool, scheduled, fork_join };
inline constexpr PoolKind pool_kinds[]{PoolKind::thread_pool, PoolKind::scheduled, PoolKind::fork_join};

/// The options that every kind of pool has.
struct Setup {
  std::string name = "test";
  int capacity = 1'000'000;
  filch::ThreadFactory thread_factory = filch::start_thread;
  filch::Hooks hooks = {};
  filch::ErrorHandler on_error = {};
};

struct Shape {
  PoolKind kind;
  int threads;

  [[nodiscard]] std::shared_ptr<Pool> make(const Setup& setup = {}) const {
    const auto completed = [&](auto options) {
      options.name = setup.name;
      options.thread_factory = setup.thread_factory;
      options.hooks = setup.hooks;
      options.on_error = setup.on_error;
      return options;
    };
    if (kind == PoolKind::thread_pool) {
      return std::make_shared<filch::ThreadPoolExecutor>(completed(filch::ThreadPoolOptions{
          .core_threads = threads, .queue = filch::WorkQueue::bounded(setup.capacity)}));
    }
    if (kind == PoolKind::scheduled) {
      return std::make_shared<filch::ScheduledThreadPoolExecutor>(
          completed(filch::ScheduledOptions{.core_threads = threads, .max_pending = setup.capacity}));
    }
    return std::make_shared<filch::ForkJoinPool>(
        completed(filch::ForkJoinOptions{.parallelism = threads, .max_queued = setup.capacity}));
  }

  [[nodiscard]] std::string describe() const {
    constexpr const char* names[]{"ThreadPoolExecutor", "ScheduledThreadPoolExecutor", "ForkJoinPool"};
    return names[static_cast<int>(kind)] + (" of " + std::to_string(threads));
  }
};

/// Keeps `threads` of a pool's threads busy, with one task each, until it is released or destroyed.
class Stall {
 public:
  Stall(Pool& pool, int threads) {
    for (int thread = 0; thread < threads; ++thread) {
      const auto started = std::make_shared<std::latch>(1);
      pool.execute([started, gate = gate_] {
        started->count_down();
        gate->wait();
      });
      started->wait();
    }
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { release(); }

  void release() {
    if (const auto gate = std::move(gate_)) gate->count_down();
  }

 private:
  std::shared_ptr<std::latch> gate_ = std::make_shared<std::latch>(1);
};

/// Whether the counters are those of a pool at rest.
inline bool adds_up(const filch::Stats& stats) {
  return stats.submitted == stats.completed + stats.failed + stats.cancelled + stats.rejected &&
         stats.queued == 0 && stats.active == 0;
}

}  // namespace test
