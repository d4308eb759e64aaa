// What the three pools share. A kind of pool adds where tasks wait and how its workers find them.
#pragma once

#include <filch/detail/context.hpp>
#include <filch/detail/future_state.hpp>
#include <filch/detail/ledger.hpp>
#include <filch/detail/life_cycle.hpp>
#include <filch/detail/pool_references.hpp>
#include <filch/detail/refusal.hpp>
#include <filch/detail/task_runner.hpp>
#include <filch/detail/thread_set.hpp>
#include <filch/task.hpp>
#include <optional>
#include <vector>

namespace filch {
struct Snapshot;
}

namespace filch::detail {

class ExecutorFront;

/// A task is counted from `enter` until `run` or `leave`, or until its future is claimed by `cancel` or by a
/// waiter. Such a claim leaves a stale task in the queue, for which `run` and `leave` return false.
/// The pool terminates when it is shut down, every count is settled, and its workers have gone.
/// Its handle, its threads, its futures and every ExecutorRef to it each hold a reference.
class PoolCore : public PoolReferences {
 public:
  /// A user's submission through `handle`, or through an ExecutorRef if that is null: the pool takes `task`,
  /// or `refuse` decides its fate. It waits for room at most until `deadline`.
  void submit(Task& task, ExecutorFront* handle, int priority = 0, Deadline deadline = never);

  /// The same for any Task of a user's, which may be one that was handed back.
  void submit_any(Task& task, ExecutorFront* handle) {
    TaskAccess::job(task) == nullptr ? submit(task, handle) : submit_held(task, handle);
  }

  /// The same for a task whose future can be cancelled meanwhile. The pool must not end with the stale task
  /// on its way in.
  void submit_held(Task& task, ExecutorFront* handle, int priority = 0, Deadline deadline = never);

  /// For one of the pool's workers, as it publishes a task's future: submits and runs `job` in one step, if
  /// it would be that worker's next task anyway. The caller must then publish it.
  [[nodiscard]] bool try_run_next(FutureState& job) noexcept;

  /// A submission that never blocks and never runs the task. A refused task is left with the caller.
  [[nodiscard]] Refusal try_submit(Task& task);

  void shutdown();
  std::vector<Task> shutdown_now();
  void wait_idle();
  bool await_termination(Deadline deadline);

  /// For the handle's destructor: shuts down, and waits unless the calling thread works for this pool.
  void close() noexcept;

  [[nodiscard]] RunState state() const noexcept { return life_.state(); }
  [[nodiscard]] bool is_running() const noexcept { return state() == RunState::running; }
  [[nodiscard]] virtual Stats stats() const;
  /// Fills in the limits, and what is particular to the kind of pool.
  virtual void describe(Snapshot& /*snapshot*/) {}
  [[nodiscard]] const std::string& name() const noexcept { return runner_.name(); }

  /// Whether the pool belongs to the parent of a fork().
  [[nodiscard]] bool is_inherited() const noexcept { return fork_generation_ != os::fork_generation; }
  /// Throws std::logic_error if it does.
  void check_not_inherited() const {
    if (is_inherited()) [[unlikely]] {
      refuse_use("it belongs to the parent of this forked process");
    }
  }

  /// Counts `task` in. False if its future was cancelled already, in which case the task is dropped.
  [[nodiscard]] bool enter(Task& task);

  /// Counts in a new state that no other thread can reach yet, and returns a task for it. If it throws,
  /// the state is cancelled.
  [[nodiscard]] Task enter_unshared(FutureState& job);

  /// Counts `task` out unrun, as `rejected`, or as `cancelled` when it is handed back. It runs no user code,
  /// and leaves the task with the caller, who must then `settle`. False if the task was stale.
  bool leave(Task& task, Counter end) noexcept;

  /// Runs and empties `task`, and tells `worker` when it is available. False if the task was stale, in which
  /// case `worker` is not told.
  bool run(Task& task, Availability* worker = nullptr) noexcept;

  /// Notices idleness and termination. Call it, holding no lock, after `leave` and whenever a worker runs out
  /// of work. It is cheap unless somebody waits for those.
  void settle() noexcept {
    tally().flush();
    if (is_watched()) settle_watched();
  }

  /// Whether `settle` has anything to do. Ask it only right after a sequentially consistent write.
  [[nodiscard]] bool is_watched() const noexcept { return life_.has_waiters() || !is_running(); }

  /// The exception for a refused task.
  [[nodiscard]] RejectedExecution rejection(RejectReason reason) const;
  /// The same, or std::bad_alloc if there is no memory for it.
  [[nodiscard]] std::exception_ptr rejection_error(RejectReason reason) const noexcept;

  /// The calling thread's counters.
  [[gnu::always_inline]] Tally& tally() noexcept {
    const Context* context = current_context;
    const bool has_own = context != nullptr && &context->pool() == this && context->tally() != nullptr;
    return has_own ? *context->tally() : ledger_.shared();
  }
  Ledger& ledger() noexcept { return ledger_; }
  TaskRunner& runner() noexcept { return runner_; }
  Probe& probe() noexcept { return runner_.probe(); }
  ThreadSet& threads() noexcept { return threads_; }

  /// Keeps the pool from terminating, provided that it was still running after the construction.
  class Hold {
   public:
    explicit Hold(PoolCore& pool) noexcept : pool_(pool) { pool_.tally().add(Counter::held); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() {
      pool_.tally().add(Counter::finished);
      pool_.settle();
    }

   private:
    PoolCore& pool_;
  };

 protected:
  struct Traits {
    bool serial = false;         ///< Nothing runs out of turn.
    bool priorities = false;     ///< A priority other than 0 is allowed.
    bool everlasting = false;    ///< Requests to shut down are ignored.
    std::size_t stack_size = 0;  ///< For its threads; 0 is the system's default.
  };

  /// Takes `name`, `thread_factory`, `hooks` and `on_error` from a pool's options.
  template <class Options>
  PoolCore(const Options& options, Traits traits)
      : traits_(traits),
        runner_(options.name, options.hooks, options.on_error, ledger_),
        threads_(*this, options.thread_factory, traits.stack_size) {
    if (traits.everlasting) threads_.let_go();
  }

  /// Takes an entered task, without blocking and without running it. If it refuses or throws, `task` is
  /// intact.
  virtual Refusal offer(Task& task, int priority) = 0;

  /// Decides the fate of an entered task that a user submitted in vain. By default it leaves, and this
  /// throws.
  virtual void refuse(Task& task, RejectReason reason, ExecutorFront* handle, int priority,
                      Deadline deadline);

  /// Moves every queued task to the end of `tasks`, in order. If it throws, each task is in one place or the
  /// other.
  virtual void drain(std::vector<Task>& tasks) = 0;

  /// The pool has left `running`, or gone on to `stopping`.
  virtual void on_shutdown() noexcept {}

  /// The handle is being destroyed, and the pool is shut down.
  virtual void on_close() noexcept {}

  /// `threads().is_closed()` has become true: wake the workers, which then retire.
  virtual void dismiss_workers() noexcept = 0;

  /// Whether a worker that has just become available would be the one to take a task that was submitted now.
  [[nodiscard]] virtual bool is_way_clear() const noexcept { return false; }

  /// Whether nothing is due or running, for `wait_idle`.
  [[nodiscard]] virtual bool is_idle() const noexcept { return is_drained(); }

  /// Whether nothing is left at all, so that a pool that is shut down can terminate.
  [[nodiscard]] virtual bool is_drained() const noexcept { return ledger_.balanced(); }

  /// `cancel` or a waiter has claimed `job`. Its stale task may be on its way into or out of the queue.
  virtual void on_withdrawn(FutureState& /*job*/) noexcept {}

  /// When a waiter that works for this pool may run `job` itself, or empty for now. It asks again at that
  /// time, or when `job` is posted to `waiter.mailbox()`.
  virtual std::optional<Deadline> turn_of(FutureState& /*job*/, Waiter& /*waiter*/) { return std::nullopt; }

  /// Whether the calling thread is inside something that the pool must wait for before it can terminate.
  [[nodiscard]] virtual bool is_own_thread() const noexcept { return Context::in(this) != nullptr; }

  /// Destroys a task that has left because no thread would start, and tells its future, or else `on_error`.
  void drop_stranded(Task& task) noexcept;

  /// Throws std::logic_error.
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_use(const char* why) const;

 private:
  friend class FutureState;
  friend class Waiter;

  Refusal offer_entered(Task& task, int priority);
  void check_may_wait() const;
  void terminate() noexcept;
  void settle_watched() noexcept;
  Tally& count_in(Task& task);
  bool enrol(Task& task, Tally& counts) noexcept;
  bool run_queued_job(Task& task, Availability* worker) noexcept;
  void run_job(FutureState& job, Ref<FutureState> held, Availability* worker) noexcept;
  void run_body_of(FutureState& job, Tally& counts) noexcept;
  void count_failure(std::exception_ptr error, Tally& counts) noexcept;

  // Every submission reads these, so they share no line with what is written.
  alignas(128) const Traits traits_;
  LifeCycle life_;
  const std::uint32_t fork_generation_ = os::fork_generation;
  Ledger ledger_;
  TaskRunner runner_;
  alignas(128) ThreadSet threads_;
};

}  // namespace filch::detail
