// One slot of a deque. It holds a fork's closure, and later its result if another thread ran it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filch/detail/sync.hpp>
#include <new>
#include <type_traits>
#include <utility>

namespace filch::detail {

class Cell;
class Scope;

/// What can be done with the closure in a cell. A cell is joined one by one, or else counted in a Scope.
struct CellOps {
  /// Runs and destroys the closure. A joined cell's result goes to `result`, or into the cell if that is
  /// null.
  void (*run)(Cell& cell, void* result);
  /// Destroys the closure unrun.
  void (*drop)(Cell& cell) noexcept;
  /// A joined cell: moves its result to `to`, or destroys it if that is null.
  /// A cell of a scope: moves its closure to the cell `to`.
  void (*move)(Cell& cell, void* to);
};

class alignas(64) Cell {
 public:
  static constexpr std::size_t capacity = 48;

  /// Whether a T is stored in the cell itself. Anything else is stored on the heap.
  template <class T>
  static constexpr bool fits =
      sizeof(T) <= capacity && alignof(T) <= 16 && std::is_nothrow_move_constructible_v<T>;

  template <class T, class... Args>
  void emplace(Args&&... args) {
    ::new (payload_) T(std::forward<Args>(args)...);
  }
  template <class T>
  T& as() noexcept {
    return *std::launder(reinterpret_cast<T*>(payload_));
  }
  /// Moves the T out and ends its life in the cell.
  template <class T>
  T take() noexcept {
    T value(std::move(as<T>()));
    as<T>().~T();
    return value;
  }

  void open(const CellOps& ops) noexcept { tag_ = reinterpret_cast<std::uintptr_t>(&ops); }
  void open(const CellOps& ops, Scope& scope) noexcept {
    tag_ = reinterpret_cast<std::uintptr_t>(&ops) + scoped;
    set_link(&scope);
  }
  void mark_taken() noexcept { tag_ |= taken; }
  void mark_dead() noexcept { tag_ = dead; }

  /// Open: it waits to be run. Taken: some thread has claimed it. Dead: its memory may be used again.
  [[nodiscard]] bool is_open() const noexcept { return (tag_ & taken) == 0; }
  [[nodiscard]] bool is_dead() const noexcept { return tag_ == dead; }

  [[nodiscard]] const CellOps& ops() const noexcept {
    return *reinterpret_cast<const CellOps*>(tag_ & ~flags);
  }

  /// The scope of an open cell that has one, else null.
  [[nodiscard]] Scope* scope() const noexcept { return (tag_ & flags) == scoped ? link<Scope>() : nullptr; }

  /// Taken cells of a scope form a list while they move to another deque.
  [[nodiscard]] Cell* next() const noexcept { return link<Cell>(); }
  void set_next(Cell* next) noexcept { set_link(next); }

  /// For a stolen joined cell: see Completion.
  Atomic<std::uintptr_t>& progress() noexcept { return link_; }

 private:
  static constexpr std::uintptr_t taken = 1, scoped = 2, flags = taken | scoped, dead = taken;

  // Relaxed: ordered like the rest of the cell, by the deque's `top_` and its lock.
  template <class T>
  [[nodiscard]] T* link() const noexcept {
    return reinterpret_cast<T*>(link_.load(std::memory_order_relaxed));
  }
  void set_link(const void* link) noexcept {
    link_.store(reinterpret_cast<std::uintptr_t>(link), std::memory_order_relaxed);
  }

  std::uintptr_t tag_;
  Atomic<std::uintptr_t> link_;
  alignas(16) std::byte payload_[capacity];
};

}  // namespace filch::detail
