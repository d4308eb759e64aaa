// The state that a future shares with whoever produces its outcome.
#pragma once

#include <exception>
#include <filch/detail/ref.hpp>
#include <filch/detail/sync.hpp>
#include <filch/duration.hpp>
#include <filch/errors.hpp>
#include <stop_token>

namespace filch::detail {

class FutureState;
class PoolCore;
class Waiter;

/// A worker that wants to know when it is free, which is just before its task's future becomes ready.
class Availability {
 public:
  /// Must not block or run user code.
  virtual void on_available() noexcept = 0;

 protected:
  ~Availability() = default;
};

/// What happens next when a state becomes ready.
class Listener {
 public:
  /// Returns a claimed state to which this gave an outcome, or null. The caller publishes it, so that a chain
  /// of any length needs no stack. `ends_task` says that the caller is a worker with nothing else left to do.
  /// `held` is the caller's reference to `source`, or null. A listener gives it up before it lets another
  /// thread go on, or the source might be destroyed after its plug-in has been unloaded.
  virtual Ref<FutureState> on_ready(FutureState& source, Ref<FutureState> held, bool ends_task) noexcept = 0;

 protected:
  ~Listener() = default;
};

/// The base of what a kind of pool keeps inside a state, such as a timer's deadline.
struct Placement {};

/// Whoever wins `claim` (a worker, a waiter, `cancel` or a promise) gives the state its outcome and publishes
/// it.
class FutureState : public RefCounted {
 public:
  // The reader's side.

  [[nodiscard]] bool is_ready() const noexcept {
    // Acquire: pairs with mark_ready().
    return (word_.load(std::memory_order_acquire) & ready) != 0;
  }
  /// Waits, and meanwhile runs the awaited tasks that are queued in a pool that this thread works for.
  void wait();
  /// Runs the task if it is still queued in a pool that this thread works for. It never waits.
  void run_if_queued();
  /// Only waits; false if `deadline` came first.
  bool wait_until(Deadline deadline);

  /// True if the body will never start. Otherwise it triggers the body's stop token.
  bool cancel() noexcept;

  /// Has `listener` called once the state is ready; false if it already is. There is at most one at a time.
  [[nodiscard]] bool listen(Listener& listener) noexcept;
  /// Takes `listener` back; false if it is too late.
  bool unlisten(Listener& listener) noexcept;

  [[nodiscard]] bool has_failed() const noexcept { return (word_.load() & (failed | cancelled)) != 0; }
  /// Whether the failure is one that needs no report: the task was dropped, or it obeyed a stop request.
  [[nodiscard]] bool was_cancelled() const noexcept { return (word_.load() & cancelled) != 0; }
  /// Throws the failure, if any, for the only reader.
  void rethrow_once();
  /// Throws the failure, if any, for one of several readers.
  void rethrow_shared();
  /// The reader has gone. A failure that it did not see goes to the pool's error handler.
  void abandon() noexcept;
  /// A reader now holds a reference, which it will give up only through `release_reader`.
  // Release: pairs with the acquire in publish().
  void expect_reader() noexcept { has_reader_.store(true, std::memory_order_release); }
  /// As `abandon`, and gives up the reader's reference, though not before the state is ready.
  void release_reader() noexcept;

  // The producer's side.

  [[nodiscard]] bool claim() noexcept { return (word_.fetch_or(claimed) & claimed) == 0; }
  [[nodiscard]] bool is_claimed() const noexcept { return (word_.load() & claimed) != 0; }

  /// Gives the claim back, so that the body can run again; false, keeping it, after a stop request.
  [[nodiscard]] bool unclaim() noexcept;

  virtual Placement* placement() noexcept { return nullptr; }

  /// Runs the body, keeps its value and destroys its captures. Returns what it threw.
  std::exception_ptr run_body(const std::stop_token& pool_stop) noexcept;
  /// Records what the body threw, if anything.
  void set_error(std::exception_ptr error, bool pool_is_stopping = false) noexcept;
  /// Discards the body and takes over the failure of a ready `source`.
  void skip_body(FutureState& source) noexcept;
  /// Reports failures where a ready `source` would; false if it names no pool. The caller must have the claim
  /// or the task.
  bool share_home(FutureState& source) noexcept;
  /// Makes the state ready and runs what follows from that.
  void publish() noexcept;
  /// The same for a `worker` at the end of its task, giving up `self` before a reader can return. The reader
  /// then frees the state, which is quicker, and no code of a plug-in is left to run when its future is
  /// ready.
  void publish(Ref<FutureState> self, Availability* worker) noexcept;

  /// Claims, runs and publishes, outside any pool's accounts.
  void run_unpooled(const std::stop_token& stop) noexcept;
  /// Ends the state unrun, with `why` or else with Cancelled; false if it was claimed already.
  bool drop(std::exception_ptr why) noexcept;

  /// The two halves of cancelling, for a pool that does its own accounts in between. The first also fails
  /// if another thread changes the state just then.
  [[nodiscard]] bool try_claim_to_cancel() noexcept {
    std::uint32_t word = word_.load() & ~std::uint32_t{claimed};
    return word_.compare_exchange_strong(word, word | claimed | cancelled);
  }
  /// Gives up one reference of the caller's, and returns true.
  bool end_cancelled() noexcept;

  /// Until the next `enrol`, destroying the task unrun gives RejectedExecution instead of Cancelled.
  void mark_refused(RejectReason reason) noexcept;
  /// The task has been destroyed.
  void on_task_destroyed() noexcept;

  /// Makes the state count in `pool`, whose waiters may now run it; false if it was claimed already.
  [[nodiscard]] bool enrol(PoolCore& pool) noexcept;
  /// The same, without locked steps, for a new state that no other thread can reach yet.
  void enrol_unshared(PoolCore& pool) noexcept;
  /// Undoes `enrol`; false if it was claimed meanwhile.
  [[nodiscard]] bool unenrol(bool is_handed_back) noexcept;

  /// Notes that the enrolled task holds a place in its pool, until `unenrol`; false if it was claimed
  /// already.
  [[nodiscard]] bool take_place() noexcept { return flip_unless_claimed(placed); }
  /// Undoes `take_place`; false if it was claimed meanwhile.
  [[nodiscard]] bool give_up_place() noexcept { return flip_unless_claimed(placed); }
  [[nodiscard]] bool holds_place() const noexcept { return (word_.load() & placed) != 0; }

  /// Makes the threads in `wait` look again for something to run.
  void nudge() noexcept;

 protected:
  FutureState() = default;
  ~FutureState() override;

  /// For `discard`: why the task was dropped, or null.
  std::exception_ptr take_error() noexcept { return std::exchange(error_, nullptr); }

  /// Computes and keeps the value.
  virtual void invoke(const std::stop_token& /*pool_stop*/) {}
  /// Destroys the callable, whether it has run or not. Called once, by whoever has the claim.
  virtual void discard() noexcept {}
  /// Destroys the value, once the state is ready and its reader has gone.
  virtual void discard_value() noexcept {}
  /// Triggers the running body's stop token.
  virtual void request_stop() noexcept {}
  /// Whether a stop request is on its way here, which the body may have seen at its source.
  [[nodiscard]] virtual bool is_stop_coming() const noexcept { return false; }
  /// Tells `waiter` which other states this one waits for.
  virtual void trace(Waiter& /*waiter*/) {}

 private:
  friend class PoolCore;
  friend class Probe;
  friend class Waiter;

  enum Flag : std::uint32_t {
    claimed = 1U << 0U,
    ready = 1U << 1U,
    enrolled = 1U << 2U,     // It counts in `home_`.
    handed_back = 1U << 3U,  // `home_` gave its task to the caller of shutdown_now.
    slept_on = 1U << 4U,
    stop_requested = 1U << 5U,
    cancelled = 1U << 6U,  // With a null `error_`, the exception is made only if somebody reads it.
    seen = 1U << 7U,       // A shared reader has had the failure.
    abandoned = 1U << 8U,
    failed = 1U << 9U,
    placed = 1U << 10U,
    orphaned = 1U << 11U,  // Whoever makes it ready releases the reader's reference.
    one_refusal = 1U << 12U,
    refusal = 3U << 12U,    // A RejectReason plus one, or 0.
    finishing = 1U << 14U,  // Its worker is available already, and runs no more user code for it.
    one_nudge = 1U << 15U,  // The rest of the word counts nudges.
  };

  /// Returns the word before, which it leaves if that was claimed.
  std::uint32_t claim_as(Flag outcome) noexcept {
    std::uint32_t word = word_.load();
    while ((word & claimed) == 0 && !word_.compare_exchange_weak(word, word | claimed | outcome)) {
    }
    return word;
  }

  bool flip_unless_claimed(Flag flag) noexcept {
    std::uint32_t word = word_.load();
    while ((word & claimed) == 0 && !word_.compare_exchange_weak(word, word ^ flag)) {
    }
    return (word & claimed) == 0;
  }

  Listener* seal() noexcept;
  void mark_ready() noexcept;
  void stand_in_for_reader(std::uint32_t word) noexcept;
  /// Leaves the outcome to whoever makes the state ready; false if it is ready, and so the caller's.
  bool leave_outcome(std::uint32_t flags) noexcept;
  void discard_outcome() noexcept;
  void set_home(PoolCore* pool) noexcept;
  /// Waits until the word differs from `before` by readiness or a nudge; false if `deadline` came first.
  bool await_change(std::uint32_t before, Deadline deadline);

  Futex word_{0};
  Atomic<Listener*> listener_{nullptr};
  Atomic<PoolCore*> home_{nullptr};  // Holds a reference.
  std::exception_ptr error_;
  Atomic<std::uint16_t> enrolled_in_fork_{0};  // The low bits of os::fork_generation.
  Atomic<bool> has_reader_{false};
  /// When it was submitted to a pool that keeps histograms, else 0. `enrol` publishes it.
  std::uint64_t queued_at_ : 40 = 0;
};

}  // namespace filch::detail
