// What the workers of both executors do: poll a source, run, spin briefly, sleep, retire.
#pragma once

#include <filch/detail/pool_core.hpp>
#include <memory>

#include "headcount.hpp"
#include "idle_workers.hpp"

namespace filch::detail {

/// Where workers get their tasks. The loop holds no lock when it calls these.
/// Override Alarm's functions to change how a worker waits for a deadline.
class WorkSource : public Alarm {
 public:
  /// Fills the empty `task` if one is due. Otherwise returns when one will be, or `never`.
  virtual Deadline poll(Task& task) noexcept = 0;

  /// When `poll` will have a task: `at_once`, a deadline, or `never`. It must see whatever was added before a
  /// call of WorkerLoop::notify: use one lock on both sides, or sequentially consistent atomics.
  virtual Deadline next_due() noexcept = 0;

  /// Runs and empties a task from `poll`, usually through PoolCore::run.
  virtual void run(Task& task, Availability& worker) noexcept = 0;

  /// On each new worker's thread, before anything else.
  virtual void on_worker_start() noexcept {}

  /// The calling worker has finished a task, whose future is not ready yet.
  virtual void on_worker_available() noexcept {}

  /// Whether tasks can build up while a worker pauses between polls. If not, their producer would only wait.
  virtual bool can_build_up() noexcept { return true; }

  /// How long a worker may be idle before it offers to retire. After a change, call WorkerLoop::wake_all.
  virtual std::chrono::nanoseconds keep_alive() noexcept { return std::chrono::nanoseconds::max(); }

  /// Asked between tasks, and when the keep-alive `has_expired`. To end the calling worker, call
  /// Headcount::retire and return true.
  virtual bool try_retire(bool /*has_expired*/) noexcept { return false; }

 protected:
  ~WorkSource() = default;
};

class WorkerLoop {
  struct Start;
  struct SendOff {
    void operator()(Start* start) const noexcept;
  };

 public:
  /// A new thread, which begins once this is destroyed. Empty if it could not be started.
  using Recruit = std::unique_ptr<Start, SendOff>;

  /// A worker that finds neither a task nor a deadline keeps polling for `spin` before it sleeps.
  WorkerLoop(PoolCore& pool, WorkSource& source, std::chrono::nanoseconds spin);

  /// Says that work is due, or that the earliest deadline has moved to `due`.
  void notify(Deadline due = at_once) { idle_.notify(due); }

  /// Has every sleeping worker look again: at the source, its keep-alive, and whether the pool has closed.
  void wake_all() { idle_.wake_all(); }

  /// Starts a worker if there are fewer than `limit`; true if it did. It calls the user's thread factory, so
  /// hold no lock.
  bool grow(std::int64_t limit) noexcept;

  /// The middle step of `grow`, for a source that keeps the headcount under a lock of its own.
  Recruit recruit() noexcept;

  /// Moves `task` to the recruit, which runs it before it polls.
  static void assign(Recruit& recruit, Task& task) noexcept;

  Headcount& headcount() noexcept { return headcount_; }

 private:
  class Worker;

  PoolCore& pool_;
  WorkSource& source_;
  const std::chrono::nanoseconds spin_;
  const std::uint32_t most_spinners_;
  Headcount headcount_;
  IdleWorkers idle_;
};

}  // namespace filch::detail
