// Ways to hold a ThreadPoolExecutor still, and one queue of each kind.
#pragma once

#include <atomic>
#include <filch/thread_pool_executor.hpp>
#include <functional>
#include <optional>

#include "support/helpers.hpp"

namespace test {

/// Its tasks hold their workers until it opens. Declare it after the pool: it opens when destroyed.
class Stall {
 public:
  Stall() = default;
  /// Returns once `workers` of the pool's threads are held.
  explicit Stall(filch::ThreadPoolExecutor& pool, int workers = 1) {
    for (int i = 0; i < workers; ++i) pool.execute(task());
    await_held(workers);
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { open(); }

  [[nodiscard]] std::function<void()> task() const {
    return [state = state_] {
      ++state->held;
      state->is_open.wait(false);
    };
  }

  void await_held(int workers) const {
    spin_until([&] { return state_->held >= workers; });
  }

  void open() {
    state_->is_open = true;
    state_->is_open.notify_all();
  }

 private:
  struct State {
    std::atomic<int> held{0};
    std::atomic<bool> is_open{false};
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A custom queue that runs the newest task first, and evicts the oldest.
class NewestFirst : public filch::CustomQueue {
 public:
  void push(filch::QueuedTask&& task) override { tasks_.push_back(std::move(task)); }
  filch::QueuedTask pop() noexcept override { return take(std::prev(tasks_.end())); }
  filch::QueuedTask evict() noexcept override { return take(tasks_.begin()); }

 private:
  filch::QueuedTask take(std::vector<filch::QueuedTask>::iterator at) {
    filch::QueuedTask task = std::move(*at);
    tasks_.erase(at);
    return task;
  }
  std::vector<filch::QueuedTask> tasks_;
};

inline filch::WorkQueue newest_first(int capacity) {
  return filch::WorkQueue::custom(capacity, [] { return std::make_unique<NewestFirst>(); });
}

/// Calls `check` with each kind of queue that has a capacity.
inline void with_each_queue(int capacity, const std::function<void(const filch::WorkQueue&)>& check) {
  using filch::WorkQueue;
  for (const WorkQueue& queue : {WorkQueue::bounded(capacity), WorkQueue::priority(capacity),
                                 WorkQueue::unordered(capacity), newest_first(capacity)}) {
    CAPTURE(static_cast<int>(queue.kind()));
    check(queue);
  }
}

/// Why `f` throws RejectedExecution, if it does.
inline std::optional<filch::RejectReason> refusal_of(const std::function<void()>& f) {
  try {
    f();
  } catch (const filch::RejectedExecution& error) {
    return error.reason();
  }
  return std::nullopt;
}

/// A thread factory that fails while `is_broken` is set.
inline filch::ThreadFactory breakable_factory(const std::atomic<bool>& is_broken) {
  return [&is_broken](const filch::ThreadSpec& spec, filch::Task body) {
    if (is_broken) throw std::runtime_error("out of threads");
    return filch::Thread(spec, std::move(body));
  };
}

inline void await_threads(const filch::ThreadPoolExecutor& pool, std::uint64_t threads) {
  spin_until([&] { return pool.stats().threads == threads; });
}

inline void do_nothing() {}

}  // namespace test
