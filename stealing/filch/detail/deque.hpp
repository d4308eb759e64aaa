// A thread's pending forks: a stack of cells whose older part is shared with thieves under a lock, and whose
// newer part the owner pushes and pops with plain stores. docs/architecture.md gives the protocol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filch/detail/cell.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/prefetch.hpp>
#include <memory>

namespace filch::detail {

struct Errand;
struct Segment;
class SegmentStore;

/// What a deque shows to thieves without its lock.
class Offer {
 public:
  Offer() = default;
  Offer(std::uint32_t epoch, bool has_open, bool may_hide)
      : word_(epoch << 2U | (may_hide ? 2U : 0U) | (has_open ? 1U : 0U)) {}

  /// Some shared cell is open.
  [[nodiscard]] bool has_open() const noexcept { return (word_ & 1U) != 0; }
  /// The owner may have private cells.
  [[nodiscard]] bool may_hide() const noexcept { return (word_ & 2U) != 0; }
  [[nodiscard]] bool is_empty() const noexcept { return (word_ & 3U) == 0; }
  /// Changes each time the deque goes from no open shared cell to some.
  [[nodiscard]] std::uint32_t epoch() const noexcept { return word_ >> 2U; }

  bool operator==(const Offer&) const = default;

 private:
  friend class Deque;
  std::uint32_t word_ = 0;
};

/// Cells that a thread has claimed: one joined cell, or a list of cells of one scope.
struct Haul {
  Cell* cells = nullptr;
  Scope* scope = nullptr;
  explicit operator bool() const noexcept { return cells != nullptr; }
};

/// Is shown every push onto a deque, and has every joined cell run through its CellOps.
class ForkWatcher {
 public:
  /// Takes the place of `finish_push`, which it must call. It may change the cell first.
  virtual bool on_fork(Cell& cell) noexcept = 0;

 protected:
  ~ForkWatcher() = default;
};

class Deque {
 public:
  Deque();
  Deque(const Deque&) = delete;
  Deque& operator=(const Deque&) = delete;
  virtual ~Deque();

  static Deque& of(const Cell& cell) noexcept;

  // For the owner.

  /// The free cell that the next push fills.
  // Relaxed: only the owner writes it.
  [[nodiscard]] Cell* top() const noexcept { return top_.load(std::memory_order_relaxed); }

  /// Adds the cell at `top`, once it is open. If this returns false, `finish_push` must follow.
  [[nodiscard]] bool push(Cell* cell) noexcept {
    move_top(cell + 1);
    // Relaxed: ordered after the store by the barrier in move_top().
    return address(cell + 1) < limit_.load(std::memory_order_relaxed);
  }

  /// False if there was no memory to go on, in which case the cell is taken off again.
  [[nodiscard]] bool finish_push() noexcept;

  /// True if the next push cannot fail.
  [[nodiscard]] bool make_room() noexcept;

  /// Takes `cell` off if it is the newest and is private. If this returns false, one of `claim`,
  /// `claim_newest` and `share` must follow.
  [[nodiscard]] bool pop(Cell* cell) noexcept {
    if (top() != cell + 1) [[unlikely]] {
      return false;
    }
    if (lower_top(cell)) [[likely]] {
      return true;
    }
    move_top(cell + 1);
    return false;
  }

  /// The same for the newest cell, if it belongs to `scope`.
  [[nodiscard]] Cell* pop_of(const Scope& scope) noexcept {
    Cell* cell = top() - 1;
    if (lower_top(cell) && cell->scope() == &scope) [[likely]] {
      return cell;
    }
    move_top(cell + 1);
    return nullptr;
  }

  /// Claims and frees a joined cell in one step, for a caller that has a copy of its closure; false if a
  /// thief has it.
  [[nodiscard]] bool take_back(Cell& cell) noexcept;

  /// Claims a joined cell wherever it lies; false if a thief has.
  [[nodiscard]] bool claim(Cell& cell) noexcept;

  /// Claims the newest cell if it belongs to `scope`, or to any scope if that is null. Failing that, it
  /// claims those of `scope` that lie close below.
  [[nodiscard]] Haul claim_newest(Scope* scope) noexcept;

  /// Claims the newest cell if it belongs to `scope` and passes `test`, which runs under the lock.
  [[nodiscard]] Haul claim_newest_if(Scope& scope, bool (*test)(Cell&)) noexcept;

  /// Frees claimed cells.
  void release(Haul haul) noexcept;

  /// Shares every cell.
  void share() noexcept;

  /// The cells pushed between these calls descend from `errand`.
  void begin(Errand& errand) noexcept;
  void end(Errand& errand) noexcept;
  /// As `begin`, for a part of the errand in progress, which has the same waiters.
  void begin_part(Errand& part) noexcept;

  /// Sets the watcher, and later clears it with null. The deque is pinned in between.
  void watch(ForkWatcher* watcher) noexcept;
  [[nodiscard]] ForkWatcher* watcher() const noexcept { return watcher_; }

  // For any thread.

  /// How many shared cells are open.
  [[nodiscard]] std::size_t shared_cells() noexcept {
    const Lock lock(mutex_);
    return open_;
  }

  /// Announces a step under the lock.
  void prefetch() const noexcept {
    prefetch_for_write(&mutex_);
    prefetch_for_write(&offer_);
  }

  [[nodiscard]] Offer offer() const noexcept {
    Offer offer;
    offer.word_ = offer_.load();
    return offer;
  }

  /// Claims the oldest shared cell, with up to `most` of its scope in all, unless the epoch has moved on from
  /// `seen`. If `awaited` (a cell or a scope) is given, it looks only at cells that must finish before that
  /// does. Records in `errand` who waits for the haul.
  [[nodiscard]] Haul steal(Offer seen, const void* awaited, std::size_t most, Errand& errand) noexcept;

  /// Reaching private cells takes three steps, so that several deques can share the second: `pin`, a
  /// `heavy_barrier` if that returned true, and `expose`. Every cell then stays shared until `unpin`, but
  /// for those that the owner is pushing or looking at just then, which it shares at its next step.
  [[nodiscard]] bool pin() noexcept;
  void expose() noexcept;
  void unpin() noexcept;

  /// Shares the cells of an owner that does not answer, unless another thread is doing so.
  void force_open() noexcept;

  /// Claims a joined cell, or up to `most` cells of `scope`, in a deque that is exposed.
  [[nodiscard]] bool claim_exposed(Cell& cell) noexcept;
  [[nodiscard]] Haul claim_exposed(Scope& scope, std::size_t most = SIZE_MAX) noexcept;

  /// Frees cells claimed from a deque that the caller does not own.
  void release_stolen(Haul haul) noexcept;

 protected:
  /// The owner has made the offer non-empty. No lock is held.
  virtual void on_offer() noexcept = 0;

 private:
  static constexpr std::uint8_t most_reserve = 32;

  static std::uintptr_t address(const Cell* cell) noexcept { return reinterpret_cast<std::uintptr_t>(cell); }

  void move_top(Cell* top) noexcept {
    // Release: publishes the cells below to the acquire load in expose().
    top_.store(top, std::memory_order_release);
    // Pairs with the heavy barrier after pin(): that thread sees this top, or the owner's next load sees the
    // trap.
    light_barrier();
  }

  /// True if the cells from `cell` upward are now the owner's alone.
  bool lower_top(Cell* cell) noexcept {
    move_top(cell);
    // Relaxed: ordered after the store by the barrier in move_top().
    return address(cell) >= floor_.load(std::memory_order_relaxed);
  }

  template <class Edit>
  bool edit_privately(Cell& cell, Edit edit) noexcept;
  bool bury_privately(Cell& cell) noexcept;
  template <class Step>
  void edit_shared(Step step) noexcept;

  void publish(Cell* end) noexcept FILCH_REQUIRES(mutex_);
  void retract() noexcept FILCH_REQUIRES(mutex_);
  void trim() noexcept FILCH_REQUIRES(mutex_);
  void set_trap() noexcept FILCH_REQUIRES(mutex_);
  bool advertise() noexcept FILCH_REQUIRES(mutex_);
  bool take(Cell& cell) noexcept FILCH_REQUIRES(mutex_);
  void take_into(Haul& haul, Cell& cell) noexcept FILCH_REQUIRES(mutex_);
  void bury(Haul haul) noexcept FILCH_REQUIRES(mutex_);
  void count_unstolen() noexcept FILCH_REQUIRES(mutex_);
  Haul gather(Scope& scope, std::size_t reach, std::size_t most = SIZE_MAX) noexcept FILCH_REQUIRES(mutex_);
  Cell* find_awaited(const void* awaited) noexcept FILCH_REQUIRES(mutex_);

  // The owner's fast path. Other threads only spring the trap, which makes both bounds fail.
  Atomic<Cell*> top_{nullptr};
  Atomic<std::uintptr_t> limit_{0};
  Atomic<std::uintptr_t> floor_{UINTPTR_MAX};
  Segment* spare_ = nullptr;  // Set aside by make_room().
  const std::unique_ptr<SegmentStore> store_;
  ForkWatcher* watcher_ = nullptr;

  alignas(64) Atomic<std::uint32_t> offer_{0};

  // The lock and all that it guards fill one cache line.
  alignas(64) Mutex mutex_;
  std::uint32_t epoch_ FILCH_GUARDED_BY(mutex_) = 0;
  Segment* current_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Cell* split_ FILCH_GUARDED_BY(mutex_) = nullptr;   // The first private cell; it is in `current_`.
  Cell* oldest_ FILCH_GUARDED_BY(mutex_) = nullptr;  // No open cell is older. Valid while `open_` > 0.
  Errand* errands_ FILCH_GUARDED_BY(mutex_) = nullptr;
  std::size_t open_ FILCH_GUARDED_BY(mutex_) = 0;         // Open shared cells.
  std::size_t open_joined_ FILCH_GUARDED_BY(mutex_) = 0;  // Those of them that have no scope.
  std::uint32_t pins_ FILCH_GUARDED_BY(mutex_) = 0;
  std::uint8_t reserve_ FILCH_GUARDED_BY(mutex_);  // The owner hides cells only above this many open ones.
  std::uint8_t unstolen_ FILCH_GUARDED_BY(mutex_) = 0;  // Shared cells taken back since the last steal.
  bool may_hide_ FILCH_GUARDED_BY(mutex_) = false;
};

}  // namespace filch::detail
