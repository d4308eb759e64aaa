#pragma once

#include <chrono>
#include <cstdint>
#include <filch/detail/ref.hpp>
#include <filch/duration.hpp>
#include <filch/executor.hpp>
#include <functional>
#include <optional>

namespace filch {

class ScheduledThreadPoolExecutor;

namespace detail {
class Periodic;
}

/// What a fixed-rate or recurring task does when it has fallen behind by several runs.
enum class Missed : std::uint8_t {
  catch_up,  ///< Makes them all, one after another.
  skip,      ///< Makes one, counts the rest in `missed()`, and stays on its grid.
};

struct PeriodicOptions {
  Missed missed = Missed::catch_up;
  /// Whether a run that throws ends the task. Either way the exception goes to `on_error`.
  bool stop_on_error = false;
  /// Each run is put off by a random time from 0 to this, which does not add up over runs.
  Duration jitter = {};
  /// Where the runs happen; by default, on the scheduled pool's own threads.
  ExecutorRef executor = {};
};

/// Returns the first time of a calendar that is after the given one, or nothing to end the task.
using Recurrence = std::function<std::optional<std::chrono::system_clock::time_point>(
    std::chrono::system_clock::time_point)>;

/// Owns a periodic task as std::jthread owns a thread. It may outlive the pool. An empty one is `done`.
class [[nodiscard("dropping it cancels the task; keep it, or call detach()")]] PeriodicTask {
 public:
  PeriodicTask() noexcept;
  PeriodicTask(PeriodicTask&& other) noexcept;
  /// Cancels the task that this owned, and waits for its run.
  PeriodicTask& operator=(PeriodicTask&& other) noexcept;
  /// As `cancel_and_wait`.
  ~PeriodicTask();

  /// Whether it owns a task, ended or not.
  [[nodiscard]] bool valid() const noexcept { return static_cast<bool>(task_); }
  explicit operator bool() const noexcept { return valid(); }

  /// No further run starts. A run in progress has its stop token triggered, and the callable is destroyed
  /// when that exits; otherwise it is destroyed here. False if the task was done already.
  bool cancel() const;

  /// Also waits until no run is in progress and the callable is gone, unless the run itself calls it.
  void cancel_and_wait() const;

  /// Lets the task run on until its pool shuts down, and leaves this empty.
  void detach() noexcept;

  /// Whether the task has ended and its callable is gone.
  [[nodiscard]] bool done() const;

  /// Waits until `done`. From the task's own run it throws std::logic_error.
  void wait() const;

  /// How many runs are over, including those that threw.
  [[nodiscard]] std::uint64_t runs() const;

  /// How many runs were skipped, or refused by the task's executor.
  [[nodiscard]] std::uint64_t missed() const;

  /// How long it is until the next run; zero if one is due or in progress, or if the task has ended.
  [[nodiscard]] std::chrono::nanoseconds delay() const;

 private:
  friend class ScheduledThreadPoolExecutor;
  explicit PeriodicTask(detail::Ref<detail::Periodic> task) noexcept;
  [[nodiscard]] detail::Periodic* checked() const;

  detail::Ref<detail::Periodic> task_;
};

}  // namespace filch
