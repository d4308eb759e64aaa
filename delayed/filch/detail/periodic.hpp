// The state of a periodic task. Each run takes its claim and gives it back; it is ready when the task ends.
#pragma once

#include <filch/detail/cadence.hpp>
#include <filch/detail/ledger.hpp>
#include <filch/detail/timer.hpp>
#include <vector>

namespace filch::detail {

class Mailbox;

class Periodic : public TimerState<void> {
 public:
  Periodic(ScheduledCore& pool, Cadence cadence, const PeriodicOptions& options);
  ~Periodic() override;

  /// Makes the run that is due, or passes it to the task's executor.
  void fire(Availability* worker) noexcept;

  /// Ends the task now, or when its run exits.
  void stop() noexcept;

  /// Waits until the task has ended. On a thread of its pool or its executor, it makes the runs that fall due
  /// meanwhile.
  void await_end();

  [[nodiscard]] bool is_running_here() const noexcept;
  [[nodiscard]] ScheduledCore& pool() const noexcept { return *pool_; }
  [[nodiscard]] const Cadence& cadence() const noexcept { return cadence_; }
  [[nodiscard]] std::uint64_t runs() const noexcept { return runs_.load(); }
  [[nodiscard]] std::uint64_t missed() const noexcept { return missed_.load(); }

  /// Its place among timers with the same deadline, for all its runs.
  std::uint64_t ticket = 0;

 protected:
  void discard_cadence() noexcept { cadence_.discard(); }

 private:
  class Errand;

  void send_errand();
  void trace(Waiter& waiter) override;
  std::exception_ptr call_body(const std::stop_token& stop) noexcept;
  void run_here(Availability* worker) noexcept;
  void run_elsewhere(const std::stop_token& stop) noexcept;
  void miss_run(const std::exception_ptr& why) noexcept;
  void finish_run(std::exception_ptr error, const std::stop_token& stop, Availability* worker) noexcept;
  void go_on(bool is_fatal, Availability* worker) noexcept;
  void end(Counter outcome) noexcept;

  const Ref<ScheduledCore> pool_;
  const ExecutorRef executor_;
  Cadence cadence_;  // Belongs to whoever has the claim.
  Atomic<std::uint64_t> runs_{0};
  Atomic<std::uint64_t> missed_{0};
  Atomic<bool> is_stopping_{false};
  Atomic<bool> has_waiting_worker_{false};
  const bool stop_on_error_;
  Mutex mutex_;
  Ref<FutureState> errand_ FILCH_GUARDED_BY(mutex_);  // The latest.
  std::vector<Ref<Mailbox>> waiters_ FILCH_GUARDED_BY(mutex_);
};

/// The state's type is the library's own, as a worker may still hold it when the task has ended and the
/// plug-in that made `body` has been unloaded.
Ref<Periodic> make_periodic(ScheduledCore& pool, Cadence cadence, const PeriodicOptions& options, Task body,
                            bool takes_stop_token);

}  // namespace filch::detail
