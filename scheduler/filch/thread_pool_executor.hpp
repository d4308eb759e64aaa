// A pool of threads behind one queue, for independent tasks that may block.
#pragma once

#include <filch/detail/executor_front.hpp>
#include <filch/detail/stand_in.hpp>
#include <filch/detail/usage.hpp>
#include <filch/rejection.hpp>
#include <filch/work_queue.hpp>
#include <string>

namespace filch {
namespace detail {
class ThreadPoolCore;
}

/// What a pool that has its core threads does with a task that finds none idle.
enum class Growth : std::uint8_t {
  queue_first,    ///< Queues it, and starts a thread only when the queue is full.
  threads_first,  ///< Starts a thread, and queues only at `max_threads`.
};

struct ThreadPoolOptions {
  /// Names the threads, and the pool in messages.
  std::string name = "pool";
  /// Threads that are kept when idle. By default the available cores, at most `max_threads`.
  Count core_threads = Count::by_default(available_cores());
  /// By default the same as `core_threads`, at least 1.
  Count max_threads = Count::by_default(std::max<std::int64_t>(core_threads, 1));
  /// How long a thread above the core size may be idle.
  Duration keep_alive = std::chrono::seconds(60);
  /// Whether core threads retire after `keep_alive` too.
  bool core_threads_time_out = false;
  WorkQueue queue = WorkQueue::bounded(65'536);
  Growth growth = Growth::queue_first;
  /// One thread, first in, first out, and nothing ever runs out of turn.
  bool serial = false;
  Rejection rejection = Rejection::abort();
  ThreadFactory thread_factory = start_thread;
  Hooks hooks = {};
  ErrorHandler on_error = {};
};

/// Threads start on demand. The destructor runs what is queued and joins them.
/// A bad option, here or in a setter, throws std::invalid_argument and changes nothing.
class ThreadPoolExecutor : public detail::ExecutorFront {
 public:
  ThreadPoolExecutor() : ThreadPoolExecutor(ThreadPoolOptions{}) {}
  explicit ThreadPoolExecutor(ThreadPoolOptions options);
  ThreadPoolExecutor(std::integral auto) = delete;  // Write ThreadPoolExecutor pool{presets::fixed(n)}.

  /// Like `execute`, but if the pool cannot take `f` it returns false, runs no policy and leaves `f`
  /// untouched.
  template <Runnable F>
  [[nodiscard]] bool try_execute(F&& f) {
    check_callable(f);
    auto make = [&] { return Task(std::forward<F>(f)); };
    return try_post([](void* maker) { return (*static_cast<decltype(make)*>(maker))(); }, &make);
  }

  FILCH_USAGE(try_execute,
              "takes f() or f(std::stop_token); capture any arguments, and std::move a move-only f");

  /// Changes both bounds in one step. It starts threads for queued tasks, and surplus ones retire after their
  /// current task.
  void resize(Count core_threads, Count max_threads);

  /// Starts the core threads that are missing, and returns how many it could.
  std::size_t prestart_core_threads();

  void set_keep_alive(Duration keep_alive);
  void set_core_threads_time_out(bool time_out);
  /// Shrinking drops nothing. A hand-off has no capacity to set.
  void set_queue_capacity(Count capacity);
  /// Producers that are blocked already stay so.
  void set_rejection(Rejection rejection);

  /// The options now in force.
  [[nodiscard]] ThreadPoolOptions options() const;

 private:
  friend class detail::StandIn<ThreadPoolExecutor>;
  explicit ThreadPoolExecutor(detail::PoolCore& core) noexcept : ExecutorFront(&core) {}

  bool try_post(Task (*make)(void*), void* maker);
  [[nodiscard]] detail::ThreadPoolCore& pool() const;
};

namespace presets {

/// `threads` threads and a queue of 65,536. Producers wait when it is full.
ThreadPoolOptions fixed(Count threads);

/// `fixed(1)`, with `serial` set.
ThreadPoolOptions single();

/// A thread for each task, up to 512, kept for 60 idle seconds. Producers wait when all are busy.
ThreadPoolOptions cached();

}  // namespace presets
}  // namespace filch
