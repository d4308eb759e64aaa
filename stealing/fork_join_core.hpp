#pragma once

#include <filch/detail/boxes.hpp>
#include <filch/detail/pool_core.hpp>
#include <filch/detail/stand_in.hpp>
#include <filch/detail/worker.hpp>
#include <filch/fork_join_pool.hpp>

#include "inbox.hpp"
#include "places.hpp"
#include "roster.hpp"

namespace filch::detail {

/// A ForkJoinPool's shared state. A submitted task waits in its submitter's deque, or in the inbox if that is
/// an outside thread.
class ForkJoinCore final : public PoolCore, Places::Host {
 public:
  static constexpr std::int64_t most_threads = 32'767;

  ForkJoinCore(ForkJoinPool& handle, ForkJoinOptions options, bool is_common);

  /// Throws RejectedExecution if the pool is shut down and the calling thread does not work for it.
  void check_accepts_caller() const;

  void describe(Snapshot& snapshot) override;

  /// Runs a submitted task that was taken from the inbox or a deque.
  void run(Task& task, Availability* worker = nullptr) noexcept {
    unpack(task);
    PoolCore::run(task, worker);
  }

  [[nodiscard]] const ForkJoinOptions& options() const noexcept { return options_; }
  [[nodiscard]] ForkJoinPool& handle() const noexcept { return *handle_.load(); }
  /// The mode that the pool was constructed under, which submitted tasks run in.
  [[nodiscard]] FloatMode float_mode() const noexcept { return submitted_.float_mode(); }
  Places& places() noexcept { return places_; }
  [[nodiscard]] const Places& places() const noexcept { return places_; }
  Roster& roster() noexcept { return roster_; }
  Inbox& inbox() noexcept { return inbox_; }

 private:
  Refusal offer(Task& task, int priority) override;
  void drain(std::vector<Task>& tasks) override;
  void take_queued(std::vector<Task>& tasks);
  void on_close() noexcept override;
  void dismiss_workers() noexcept override { places_.dismiss(); }
  void on_withdrawn(FutureState& job) noexcept override;
  [[nodiscard]] bool is_drained() const noexcept override;

  [[nodiscard]] bool has_work() const noexcept override { return roster_.has_work() || !inbox_.is_empty(); }
  bool start_worker() noexcept override;
  void wake(Parker& sleeper) noexcept override;

  const ForkJoinOptions options_;
  Atomic<ForkJoinPool*> handle_;
  StandIn<ForkJoinPool> stand_in_{*this};  // For `current()`, once a task has destroyed the real handle.
  Roster roster_;
  Places places_;
  Inbox inbox_;
  alignas(64) Scope submitted_;  // Marks the submitted tasks in the deques. Nobody waits for it.
};

}  // namespace filch::detail
