// The pool behind a ScheduledThreadPoolExecutor. docs/protocols/timers.md has the argument.
#pragma once

#include <filch/detail/os_timers.hpp>
#include <filch/detail/pool_core.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <optional>
#include <set>

#include "timer_queue.hpp"
#include "watchlist.hpp"
#include "worker_loop.hpp"

namespace filch::detail {

class ScheduledCore final : public PoolCore, WorkSource {
 public:
  explicit ScheduledCore(ScheduledOptions options);
  ~ScheduledCore() override;

  [[nodiscard]] const ScheduledOptions& options() const noexcept { return options_; }
  [[nodiscard]] const TimeSource& time() const noexcept { return time_; }
  void describe(Snapshot& snapshot) override;

  /// Memory for a one-shot timer's state, or null if that is to come from operator new.
  void* block_for_timer(std::size_t size);

  /// Queues a new timer, which no other thread can reach yet, or cancels it and throws.
  void schedule(FutureState& state, Moment moment);
  /// As FutureState::cancel, but quicker.
  bool cancel(FutureState& state, Timer& timer) noexcept;
  bool reschedule(FutureState& state, std::chrono::nanoseconds delay);
  [[nodiscard]] std::chrono::nanoseconds delay_of(FutureState& state) const;

  // For whoever has the claim of a periodic task that was taken.

  /// Queues the planned run and gives the claim back; false if the task must end instead.
  [[nodiscard]] bool repeat(Periodic& task, Availability* worker) noexcept;
  /// Forgets the task. `end_run` must follow.
  void retire(Periodic& task) noexcept;
  void end_run() noexcept;

  // For a ManualClock.

  struct Rest {
    std::uint64_t runs;                  ///< How many timers have been taken so far.
    std::chrono::nanoseconds next_stop;  ///< When something will next happen, on the steady clock.
  };
  /// Waits until no timer can start or go on unless the clock moves.
  Rest await_rest() noexcept;
  [[nodiscard]] std::size_t runs_on_this_thread() const noexcept;

 private:
  // Taking work in: scheduled_core.cpp.
  Refusal offer(Task& task, int priority) override;
  template <class Enqueue>
  Refusal admit(Enqueue enqueue);
  void note_many_timers(bool has_many) FILCH_REQUIRES(mutex_);
  bool has_thread_for_task() noexcept;
  void reject_stranded() noexcept;
  void list_periodic(Periodic& task, Timeline timeline, std::uint64_t ticket) FILCH_REQUIRES(mutex_);
  bool prepare_wall_alarm() FILCH_REQUIRES(mutex_);
  Deadline enqueue(Ref<FutureState> state, Timer& timer, Moment moment, std::uint64_t ticket) noexcept
      FILCH_REQUIRES(mutex_);

  // Taking it out unrun: withdrawal.cpp.
  void on_withdrawn(FutureState& job) noexcept override;
  bool unlock_and_cancel(FutureState& state) noexcept FILCH_LOCKING(release_capability(mutex_));
  bool unlock_and_end(FutureState& state) noexcept FILCH_LOCKING(release_capability(mutex_));
  void tidy(std::optional<TimerQueue::Surplus>& surplus) noexcept FILCH_REQUIRES(mutex_);
  void forget(FutureState& state, Timer::Phase next) noexcept FILCH_REQUIRES(mutex_);

  // Running it: dispatch.cpp.
  Deadline poll(Task& task) noexcept override;
  void lock_for_poll() noexcept FILCH_LOCKING(acquire_capability(mutex_));
  Deadline next_due() noexcept override;
  Deadline next_due_locked() noexcept FILCH_REQUIRES(mutex_);
  void run(Task& task, Availability& worker) noexcept override;
  void begin_run(FutureState& state) noexcept FILCH_REQUIRES(mutex_);
  void run_timer(Task& task, Availability* worker) noexcept;
  std::optional<Deadline> turn_of(FutureState& job, Waiter& waiter) override;
  void on_worker_start() noexcept override { os::drop_timer_slack(); }
  void sleep(Parker& parker, Deadline deadline) noexcept override;
  void interrupt(Parker& parker) noexcept override;
  [[nodiscard]] bool is_idle() const noexcept override;
  [[nodiscard]] bool is_own_thread() const noexcept override;

  // Letting it go: shutdown.cpp.
  void on_shutdown() noexcept override;
  void on_close() noexcept override;
  void cancel_unwanted() noexcept;
  void drain(std::vector<Task>& tasks) override;
  bool take_unrun(Task& task) noexcept;
  void dismiss_workers() noexcept override { workers_.wake_all(); }
  [[nodiscard]] bool keeps(bool option_after_shutdown) const noexcept FILCH_REQUIRES(mutex_);

  void notify(Deadline due) noexcept {
    if (due != never) workers_.notify(due);
  }
  /// Something has happened that `await_rest` may be waiting for.
  void tell_clock() noexcept {
    if (time_.manual() != nullptr) clock_mover_.unpark();
  }

  const ScheduledOptions options_;
  const std::int64_t most_threads_;
  const std::size_t most_pending_;
  const TimeSource time_;
  Tally& cancellations_ = ledger().shared();  // Any would do, and this one needs no looking up.
  WorkerLoop workers_;

  alignas(128) mutable Mutex mutex_;
  bool is_closing_ FILCH_GUARDED_BY(mutex_) = false;
  /// Workers treat this time as due work, so a timer that is no earlier needs to wake nobody.
  std::chrono::nanoseconds next_look_ FILCH_GUARDED_BY(mutex_) = end_of_time;
  std::uint64_t runs_begun_ FILCH_GUARDED_BY(mutex_) = 0;
  Atomic<std::uint64_t> runs_ended_{0};
  std::uint64_t posts_begun_ FILCH_GUARDED_BY(mutex_) = 0;
  Atomic<std::uint64_t> posts_ended_{0};
  TimerQueue queue_ FILCH_GUARDED_BY(mutex_){time_};
  Watchlist watchlist_ FILCH_GUARDED_BY(mutex_);
  std::set<Periodic*> periodic_ FILCH_GUARDED_BY(mutex_);  // Queued or taken.
  std::optional<os::WallAlarm> wall_alarm_ FILCH_GUARDED_BY(mutex_);
  Parker clock_mover_;
  Atomic<bool> has_many_timers_{false};
  /// By size, and filled before `has_many_timers_` is first set.
  std::array<Ref<HugeBlocks>, largest_stored_timer / stored_timer_step> stores_;
};

}  // namespace filch::detail
