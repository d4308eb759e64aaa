// A thread's part in a ForkJoinPool: what `join`, `fork` and TaskGroup use on their fast paths.
#pragma once

#include <filch/detail/blocks.hpp>
#include <filch/detail/context.hpp>
#include <filch/detail/deque.hpp>
#include <filch/detail/scope.hpp>
#include <filch/detail/steal_pacer.hpp>

namespace filch::detail {

class ForkJoinCore;

/// A deque and its owner's state. A pool's thread leases one for life, and an outside caller for one call.
class Worker final : public Deque {
 public:
  class ModeChange;

  Worker(ForkJoinCore& pool, bool is_for_guests) : pool_(pool), is_for_guests_(is_for_guests) {}
  ~Worker() override { blocks_.clear(); }

  /// Pushes a closure that will be joined. Throws std::bad_alloc, having destroyed it, if there is no room.
  template <class Closure>
  [[gnu::always_inline]] Cell* fork(Closure&& closure, const CellOps& ops) {
    Cell* cell = top();
    cell->emplace<std::remove_cvref_t<Closure>>(std::forward<Closure>(closure));
    cell->open(ops);
    if (!push(cell)) [[unlikely]] {
      finish_fork(*cell);
    }
    return cell;
  }

  /// The same for a task of `scope`.
  template <class Closure>
  [[gnu::always_inline]] void spawn(Scope& scope, Closure&& closure, const CellOps& ops) {
    // Threads that add to the scope whose task they run would otherwise all write one word.
    if (&scope != scope_) [[likely]] {
      __builtin_expect(scope.creator() == this, true) ? scope.add_as_creator() : scope.add(1);
    } else if (credit_-- == 0) [[unlikely]] {
      scope.add(credit_step);
      credit_ = credit_step - 1;
    }
    // Once the task is pushed it may finish, and its scope be destroyed.
    scope.wake_waiters();
    Cell* cell = top();
    cell->emplace<std::remove_cvref_t<Closure>>(std::forward<Closure>(closure));
    cell->open(ops, scope);
    if (!push(cell)) [[unlikely]] {
      finish_fork(*cell);
    }
  }

  /// Runs the newest cells while they belong to `scope`.
  void drain(Scope& scope) noexcept;

  /// Runs what this thread has claimed from `victim`, and then drains within `budget`.
  void run(Haul haul, Worker& victim, Errand& errand, std::size_t budget) noexcept;

  /// Moves a haul of a scope onto this deque and runs its last task.
  void adopt_and_run(Haul haul, Worker& victim) noexcept;

  [[nodiscard]] ForkJoinCore& pool() const noexcept { return pool_; }
  StealPacer& pacer() noexcept { return pacer_; }
  BlockCache& blocks() noexcept { return blocks_; }
  [[nodiscard]] FloatMode float_mode() const noexcept { return float_mode_; }
  /// Whether this thread is inside a task of `scope`, as far as can be told for free.
  [[nodiscard]] bool is_inside(const Scope& scope) const noexcept { return scope_ == &scope; }
  /// Whether an outside caller is using it now. Any thread may ask.
  [[nodiscard]] bool has_guest() const noexcept { return is_for_guests_ && is_leased_.load(); }
  /// How many stolen tasks are nested on this thread's stack.
  [[nodiscard]] std::size_t errand_depth() const noexcept { return errand_depth_; }

 private:
  friend class Roster;
  friend class Seat;
  friend class Thief;
  class Shift;

  static constexpr std::uint64_t credit_step = 64;

  void finish_fork(Cell& cell);
  void run_task(Cell& cell, Scope& scope) noexcept;
  void run_haul(Haul haul, Worker& victim) noexcept;
  void run_newest(Scope& scope, std::size_t budget) noexcept;
  bool run_claimed_newest(Scope& scope) noexcept;
  void on_offer() noexcept override;

  alignas(64) Scope* scope_ = nullptr;  // The scope whose task is running.
  std::uint64_t credit_ = 0;  // What this thread has counted in `scope_` beyond its unfinished tasks.
  FloatMode float_mode_;
  std::size_t errand_depth_ = 0;
  std::size_t blocked_depth_ = 0;
  std::uint64_t random_ = reinterpret_cast<std::uintptr_t>(this);
  Atomic<bool> is_leased_{true};
  StealPacer pacer_;
  Offer trusted_offer_;                     // An offer that has aged already,
  const Worker* trusted_victim_ = nullptr;  // and whose it is.
  BlockCache blocks_;

  alignas(64) ForkJoinCore& pool_;
  const bool is_for_guests_;
  Atomic<FloatMode> caller_mode_{};  // For the cells under no errand.
};

/// The calling thread's worker in the pool that its forks go to, or null outside any.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Worker* current_worker;

/// The core of ForkJoinPool::common().
ForkJoinCore& common_core();

/// While one is alive, the calling thread has a worker in `pool`, and its forks go there.
class Seat final : public Context {
 public:
  enum class Purpose : std::uint8_t {
    work,  ///< It runs tasks, and so takes one of the pool's places.
    push,  ///< It only leaves a task behind.
  };

  explicit Seat(ForkJoinCore& pool, Purpose purpose = Purpose::work);
  /// For one of the pool's own threads, which has its place and its worker already.
  Seat(Worker& worker, Tally& tally) noexcept;
  ~Seat() override;

  [[nodiscard]] Worker& worker() const noexcept { return *worker_; }

 private:
  Seat(ForkJoinCore& pool, Purpose purpose, const Seat* outer);
  void on_block() noexcept override;
  void on_resume() noexcept override;

  Worker* worker_;
  Worker* previous_ = current_worker;
  bool has_lease_ = false;
  bool took_place_ = false;
  bool is_working_ = true;
};

}  // namespace filch::detail
