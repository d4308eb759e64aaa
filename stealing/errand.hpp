// Who waits for a piece of stolen work. This is what lets a waiter run only work that it is waiting for.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filch/detail/os.hpp>
#include <filch/detail/scope.hpp>

#include "segment.hpp"

namespace filch::detail {

/// Lives on a thread's stack while that thread runs a haul. Thieves read it under the lock of the thread's
/// deque.
struct Errand {
  /// Whether a cell of this thread's deque is sure to finish before the errand's own waiters can go on.
  /// A false "no" only loses a chance to help.
  [[nodiscard]] bool covers(const Cell& cell) const noexcept {
    const Scope* scope = cell.scope();
    if (scope == nullptr) return Segment::position(&cell) >= base;
    // A group in the errand's own stack frames is waited for before the errand ends.
    return scope == lineage.front() || frames.contains(scope);
  }

  [[nodiscard]] bool is_awaited_by(const void* awaited) const noexcept {
    return std::ranges::find(lineage, awaited) != lineage.end();
  }

  /// The innermost of `innermost` and the errands around it that covers `cell`, or null.
  static const Errand* covering(const Errand* innermost, const Cell& cell) noexcept {
    while (innermost != nullptr && !innermost->covers(cell)) innermost = innermost->outer;
    return innermost;
  }

  /// Makes this the errand that runs `cell`, which lay under `parent`.
  void descend(const Errand* parent, const Cell& cell) noexcept {
    const Scope* scope = cell.scope();
    lineage = {scope != nullptr ? static_cast<const void*>(scope) : &cell};
    if (parent == nullptr) return;
    const std::ptrdiff_t shift = parent->lineage.front() == lineage.front() ? 0 : 1;
    std::copy(parent->lineage.begin(), parent->lineage.end() - shift, lineage.begin() + shift);
    float_mode = parent->float_mode;
  }

  /// The worker that runs it.
  const void* runner = nullptr;
  /// The cell or scope that it runs, and then the nearest ones that wait for that.
  std::array<const void*, 12> lineage{};
  /// The thread was idle before, so it may work its way down the whole deque.
  bool is_outermost = false;
  /// The deque's position when it began, or the lowest since.
  std::uint64_t base = 0;
  os::AddressRange frames = {};
  /// Empty until it is known, which for a cell under no errand is up to the thief.
  std::optional<FloatMode> float_mode = {};
  Errand* outer = nullptr;
};

}  // namespace filch::detail
