// What the tests of all three pools are written with.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <support/helpers.hpp>
#include <support/pools.hpp>

namespace test {

using Messages = std::vector<std::string>;

/// A pool under test, and what has reached its `on_error`.
struct Rig {
  explicit Rig(Shape of) : shape(of), threads(of.threads) { remake({}); }

  /// Replaces the pool. Whatever `setup` refers to must outlive the new one.
  void remake(Setup setup) {
    if (!setup.on_error) setup.on_error = errors.handler();
    pool = shape.make(setup);
  }

  /// What has been reported once the pool is at rest.
  Messages reported() {
    if (pool) pool->wait_idle();
    return errors.messages();
  }

  /// Calls `f` as a task, while the pool's other threads are busy.
  void on_last_thread(const std::function<void()>& f) {
    const Stall others(*pool, threads - 1);
    pool->submit(f).get();
  }

  const Shape shape;
  const int threads;
  ErrorLog errors;
  std::shared_ptr<Pool> pool;
};

inline void for_each_pool(void (*body)(Rig&)) {
  for (const PoolKind kind : pool_kinds) {
    for (const int threads : thread_counts) {
      Rig rig({kind, threads});
      INFO(rig.shape.describe());
      body(rig);
    }
  }
}

// Tasks that many tests share, so that few job types are compiled.
inline int seven() { return 7; }
inline int boom() { throw std::runtime_error("boom"); }
inline int plus_one(int value) { return value + 1; }
inline void never_runs() { FAIL_CHECK("a task ran that should not have"); }

/// Sleeps until a stop is requested.
inline void await_stop(const std::stop_token& stop) {
  std::latch stopped(1);
  const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
  stopped.wait();
}

/// Calls `f` when its last copy is destroyed.
inline std::shared_ptr<void> on_destruction(std::function<void()> f) {
  return {nullptr, [f = std::move(f)](void*) { f(); }};
}

/// Why `f` is rejected, or nothing.
inline std::optional<filch::RejectReason> rejection_of(const std::function<void()>& f) {
  try {
    f();
  } catch (const filch::RejectedExecution& refusal) {
    return refusal.reason();
  }
  return std::nullopt;
}

}  // namespace test
