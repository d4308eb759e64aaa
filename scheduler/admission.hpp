// Whether a task gets a place, a new thread or a refusal, and when a thread may retire.
// docs/protocols/thread-pool.md has the argument.
#pragma once

#include <filch/detail/stripes.hpp>

#include "headcount.hpp"
#include "waiting_room.hpp"

namespace filch::detail {

struct Limits {
  std::int64_t core = 0;
  std::int64_t max = 1;
  std::int64_t capacity = 0;
  std::chrono::nanoseconds keep_alive{};
  bool core_times_out = false;
  bool threads_first = false;

  /// Whether it pays to fill and empty the queue in batches.
  [[nodiscard]] bool has_long_queue() const noexcept { return capacity >= 16; }
};

/// A task takes a place, and a worker frees one whenever it becomes available. Places taken less places freed
/// is the queue's length less the idle workers, and may not exceed the capacity. So hand-off is capacity 0.
class Admission {
 public:
  enum class Verdict : std::uint8_t {
    place,         ///< Queue the task, or `release` the place.
    start_thread,  ///< Start one for the task, and call `on_started` or `on_start_failed`.
    await_thread,  ///< The only thread is still being started, and may fail.
    saturated,
    no_thread,
  };

  struct Request {
    bool may_start = true;     ///< False once a start has failed for this task.
    bool may_await = true;     ///< False to be queued for a thread that is still being started.
    bool has_evicted = false;  ///< The task replaces a queued one, so it needs no room.
  };

  Admission(Headcount& threads, const Limits& limits)
      : has_long_queue_(limits.has_long_queue()), threads_(threads), limits_(limits) {}

  /// Takes a place that `decide` has set aside for the calling thread's stripe, if there is one.
  bool take_lent_place() noexcept {
    Atomic<std::int64_t>& places = lent_.own();
    std::int64_t left = places.load();
    while (left > 0 && !places.compare_exchange_weak(left, left - 1)) {
    }
    return left > 0;
  }

  Verdict decide(Request request) noexcept;

  /// A worker has become available, or a task has given up its place.
  void release() noexcept { room_.on_release(released_.fetch_add(1) + 1); }
  [[nodiscard]] std::int64_t released() const noexcept { return released_.load(); }

  /// What `released` will be when `places` are free, unless more are taken first.
  std::int64_t released_when_free(std::int64_t places) noexcept;

  /// Counts a thread as starting, if fewer than the core size are, or if queued tasks could use one.
  bool reserve_core_thread() noexcept;
  bool reserve_thread_for_backlog() noexcept;

  /// The new thread is not available until a `release`.
  void on_started() noexcept;
  void on_start_failed() noexcept;

  /// Whether tasks hold places though no thread is alive or starting.
  bool is_stranded() noexcept;

  /// Counts an available worker out, if it is above the maximum, or `has_expired` and can be spared.
  bool try_retire(bool has_expired) noexcept {
    return (has_expired || strength_.load() == Strength::surplus) && retire_if_spare(has_expired);
  }

  /// Whether the pool has all of its core threads, and no more than its maximum.
  [[nodiscard]] bool is_at_strength() const noexcept { return strength_.load() == Strength::right; }

  /// How long a worker that goes idle now may stay so.
  std::chrono::nanoseconds keep_alive() noexcept;

  [[nodiscard]] Limits limits() const noexcept;
  [[nodiscard]] bool has_long_queue() const noexcept { return has_long_queue_.load(); }
  void set_limits(const Limits& limits) noexcept;

  WaitingRoom& room() noexcept { return room_; }

 private:
  /// How the number of live threads stands to the limits.
  enum class Strength : std::uint8_t { below_core, right, surplus };

  bool has_room(std::int64_t capacity) noexcept FILCH_REQUIRES(mutex_);
  std::int64_t backlog() noexcept FILCH_REQUIRES(mutex_);
  void lend() noexcept FILCH_REQUIRES(mutex_);
  void recall() noexcept FILCH_REQUIRES(mutex_);
  [[nodiscard]] std::int64_t eager_threads() const noexcept FILCH_REQUIRES(mutex_);
  [[nodiscard]] bool may_time_out() const noexcept FILCH_REQUIRES(mutex_);
  void note_strength() noexcept FILCH_REQUIRES(mutex_);
  [[gnu::noinline]] bool retire_if_spare(bool has_expired) noexcept;

  Stripes<Atomic<std::int64_t>> lent_;
  WaitingRoom room_;
  alignas(128) Atomic<std::int64_t> released_{0};
  alignas(128) Atomic<Strength> strength_{Strength::below_core};
  Atomic<bool> has_long_queue_;

  alignas(128) mutable Mutex mutex_;
  Headcount& threads_;  // Changes only under the lock.
  Limits limits_ FILCH_GUARDED_BY(mutex_);
  std::int64_t taken_ FILCH_GUARDED_BY(mutex_) = 0;  // Lent places too, and one for each retired worker.
  bool has_lent_ FILCH_GUARDED_BY(mutex_) = false;
};

}  // namespace filch::detail
