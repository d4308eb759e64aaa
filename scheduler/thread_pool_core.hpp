// A ThreadPoolExecutor behind its handle: admission in front of a backlog, and workers behind it.
#pragma once

#include <filch/detail/stand_in.hpp>
#include <functional>

#include "admission.hpp"
#include "backlogs.hpp"
#include "settings.hpp"
#include "worker_loop.hpp"

namespace filch::detail {

class ThreadPoolCore final : public PoolCore, WorkSource {
 public:
  explicit ThreadPoolCore(ThreadPoolOptions options);

  /// Submits `make(maker)`, which it calls only once the task is sure of a place.
  bool try_execute(Task (*make)(void*), void* maker);

  std::size_t prestart_core_threads();

  /// Applies `edit` to the settings, unless that throws or makes them invalid.
  void change(const std::function<void(Settings&)>& edit);

  [[nodiscard]] ThreadPoolOptions options() const;
  [[nodiscard]] Stats stats() const override;
  void describe(Snapshot& snapshot) override;

 private:
  /// What a task has been granted: a new thread if `recruit` is set, else a place in the backlog.
  struct Grant {
    WorkerLoop::Recruit recruit;
    bool may_strand = false;  ///< The place relies on a thread that was still being started.
  };

  /// While one is alive, its thread runs user code and has a place that no task in the backlog fills.
  struct PlaceInHand {
    PlaceInHand() noexcept { ++count; }
    PlaceInHand(const PlaceInHand&) = delete;
    PlaceInHand& operator=(const PlaceInHand&) = delete;
    ~PlaceInHand() { --count; }
    static inline constinit thread_local int count = 0;
  };

  // A task's way in.
  Refusal offer(Task& task, int priority) override;
  Refusal admit(Task& task, int priority, Admission::Request request);
  Refusal obtain(Grant& grant, Admission::Request request) noexcept;
  void deliver(Grant& grant, Task& task, int priority);
  void enqueue(Task& task, int priority);
  void give_up_place(Task& task) noexcept;
  [[nodiscard]] bool is_way_clear() const noexcept override {
    return admission_.is_at_strength() && backlog_->is_empty();
  }

  // Threads.
  WorkerLoop::Recruit start_reserved_thread() noexcept;
  bool start_reserved_idle_thread() noexcept;
  void rescue_stranded() noexcept;

  // A task's ways out, other than running.
  void drain(std::vector<Task>& tasks) override;
  void on_withdrawn(FutureState& job) noexcept override;
  void sweep() noexcept;
  bool take_victim(Task& task) noexcept;

  // The rejection policies, in rejection.cpp.
  void refuse(Task& task, RejectReason reason, ExecutorFront* handle, int priority,
              Deadline deadline) override;
  Refusal wait_for_room(Task& task, int priority, Deadline deadline);
  Refusal replace_oldest(Task& task, int priority);
  void run_on_caller(Task& task) noexcept;

  void on_shutdown() noexcept override { admission_.room().wake_all(); }
  void on_close() noexcept override { is_closed_.store(true); }
  void dismiss_workers() noexcept override { workers_.wake_all(); }

  Deadline poll(Task& task) noexcept override;
  Deadline next_due() noexcept override { return backlog_->is_empty() ? never : at_once; }
  void run(Task& task, Availability& worker) noexcept override;
  void on_worker_available() noexcept override { admission_.release(); }
  bool can_build_up() noexcept override { return admission_.has_long_queue(); }
  std::chrono::nanoseconds keep_alive() noexcept override { return admission_.keep_alive(); }
  bool try_retire(bool has_expired) noexcept override { return admission_.try_retire(has_expired); }

  [[nodiscard]] Settings settings() const;

  const ThreadPoolOptions first_options_;
  StandIn<ThreadPoolExecutor> stand_in_{
      *this};  // For a custom policy that is reached through an ExecutorRef.
  Atomic<bool> is_closed_{false};
  mutable Mutex settings_mutex_;
  Settings settings_ FILCH_GUARDED_BY(settings_mutex_);
  const std::unique_ptr<Backlog> backlog_;
  WorkerLoop workers_;
  Admission admission_;
  /// Tasks that were cancelled or run by a waiter, and are still in the backlog or with a worker.
  alignas(128) Atomic<std::int64_t> stale_{0};
  Atomic<bool> is_sweeping_{false};
};

}  // namespace filch::detail
