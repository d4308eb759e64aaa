#pragma once

#include <filch/detail/cell.hpp>

#include "bell.hpp"

namespace filch::detail {

/// How far the thief of a joined cell has got. The cell's `progress` word holds the thief's address, then the
/// outcome.
class Completion {
 public:
  explicit Completion(Cell& cell) noexcept : cell_(cell) {}

  /// Called under the deque's lock, as the cell is stolen.
  void start(const void* thief) noexcept {
    // Relaxed: the joiner reads it only after it has had that lock.
    cell_.progress().store(reinterpret_cast<std::uintptr_t>(thief), std::memory_order_relaxed);
  }

  /// The thief's last touch of the cell, which holds the result or else the exception.
  void finish(bool has_failed) noexcept {
    Bell& bell = Bell::of(&cell_);
    if ((cell_.progress().exchange(has_failed ? done | failed : done) & slept_on) != 0) bell.ring();
  }

  [[nodiscard]] bool is_done() const noexcept { return (cell_.progress().load() & done) != 0; }
  [[nodiscard]] bool has_failed() const noexcept { return (cell_.progress().load() & failed) != 0; }

  /// The thief, or null once it is done.
  [[nodiscard]] void* thief() const noexcept {
    return reinterpret_cast<void*>(cell_.progress().load() & ~(done | failed | slept_on));
  }

  void sleep_until_done() noexcept {
    for (Bell& bell = Bell::of(&cell_);;) {
      const std::uint32_t rings = bell.rings();
      if ((cell_.progress().fetch_or(slept_on) & done) != 0) return;
      bell.sleep(rings);
    }
  }

 private:
  static constexpr std::uintptr_t done = 1, failed = 2, slept_on = 4;
  Cell& cell_;
};

}  // namespace filch::detail
