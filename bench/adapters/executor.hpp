// A pool of its own for each contestant, which outside threads submit to.
#pragma once

#include <oneapi/tbb/task_arena.h>

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <filch/fork_join_pool.hpp>
#include <filch/thread_pool_executor.hpp>
#include <future>

#include "harness/runtimes.hpp"

namespace bench {

/// `presets::fixed`, as it comes or with another queue.
struct Fifo : FilchExecutor {
  static filch::WorkQueue queue() { return filch::presets::fixed(1).queue; }
};
struct Unordered : FilchExecutor {
  static filch::WorkQueue queue() { return filch::WorkQueue::unordered(Fifo::queue().capacity()); }
};
struct Priority : FilchExecutor {
  static filch::WorkQueue queue() { return filch::WorkQueue::priority(Fifo::queue().capacity()); }
};
struct Handoff : FilchExecutor {
  static filch::WorkQueue queue() { return filch::WorkQueue::handoff(); }
};
template <int capacity>
struct Bounded : FilchExecutor {
  static filch::WorkQueue queue() { return filch::WorkQueue::bounded(capacity); }
};
struct ForkJoin : FilchExecutor {};

template <class Runtime>
class Pool : public filch::ThreadPoolExecutor {
 public:
  explicit Pool(int threads) : ThreadPoolExecutor(options_for(threads)) {}

 private:
  static filch::ThreadPoolOptions options_for(int threads) {
    filch::ThreadPoolOptions options = filch::presets::fixed(threads);
    options.queue = Runtime::queue();
    return options;
  }
};

template <>
class Pool<ForkJoin> : public filch::ForkJoinPool {
 public:
  explicit Pool(int threads) : ForkJoinPool(filch::presets::work_stealing(threads)) {}
};

/// The peers have no future of their own.
template <class Peer>
struct WithStdFuture {
  const int threads;

  template <class F>
  auto submit(F f) {
    // oneTBB calls a task as const.
    struct Job {
      mutable std::promise<decltype(f())> result;
      F body;
      void operator()() const { result.set_value(body()); }
    } job{{}, std::move(f)};
    auto future = job.result.get_future();
    static_cast<Peer*>(this)->execute(std::move(job));
    return future;
  }
};

template <>
class Pool<TbbExecutor> : public WithStdFuture<Pool<TbbExecutor>> {
 public:
  explicit Pool(int count) : WithStdFuture{count}, arena_(count, 0) {}
  template <class F>
  void execute(F&& f) {
    arena_.enqueue(std::forward<F>(f));
  }

 private:
  tbb::task_arena arena_;
};

template <>
class Pool<Asio> : public WithStdFuture<Pool<Asio>> {
 public:
  explicit Pool(int count) : WithStdFuture{count}, pool_(static_cast<std::size_t>(count)) {}
  template <class F>
  void execute(F&& f) {
    asio::post(pool_, std::forward<F>(f));
  }

 private:
  asio::thread_pool pool_;
};

}  // namespace bench
