#pragma once

#include <cstdint>
#include <filch/detail/cell.hpp>

namespace filch::detail {

class Deque;

inline constexpr std::size_t segment_bytes = 16384;

/// A stretch of a deque. It is aligned to its size, so a cell's address gives its segment.
struct alignas(segment_bytes) Segment {
  static constexpr std::size_t size = segment_bytes / sizeof(Cell) - 1;

  static Segment& of(const Cell* cell) noexcept {
    return *reinterpret_cast<Segment*>(reinterpret_cast<std::uintptr_t>(cell) & ~(segment_bytes - 1));
  }

  /// Rises from a deque's oldest cell to its newest.
  static std::uint64_t position(const Cell* cell) noexcept {
    Segment& segment = of(cell);
    return segment.first_position + static_cast<std::uint64_t>(cell - segment.begin());
  }

  /// The next newer cell, which must exist.
  static Cell* after(Cell* cell) noexcept {
    Segment& segment = of(cell);
    return cell + 1 == segment.end() ? segment.newer->begin() : cell + 1;
  }

  /// The next older cell, or null.
  static Cell* before(Cell* cell) noexcept {
    Segment& segment = of(cell);
    if (cell != segment.begin()) return cell - 1;
    return segment.older != nullptr ? segment.older->end() - 1 : nullptr;
  }

  explicit Segment(Deque& owner) noexcept : deque(owner) {}

  Cell* begin() noexcept { return cells; }
  Cell* end() noexcept { return cells + size; }

  Deque& deque;
  Segment* older = nullptr;
  Segment* newer = nullptr;
  std::uint64_t first_position = 0;
  std::size_t alive = 0;  ///< Shared cells that are not dead.
  bool is_on_huge_page = false;
  Cell cells[size];
};

}  // namespace filch::detail
