#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace filch::detail {

/// Numbers the entries of a heap, and says which are dead. At two bits an entry it stays in the cache, so
/// clearing out dead entries costs no look at their timers, which may be gone.
class Tombstones {
 public:
  using Slot = std::uint32_t;

  /// Makes room for `count` slots in use. A quarter stay free, so that `take` finds one quickly.
  void make_room(std::size_t count) {
    if (count * 4 > used_.size() * bits * 3) grow(count);
  }

  /// A slot for a live entry. There must be room.
  Slot take() noexcept {
    while (used_[cursor_] == UINT64_MAX) cursor_ = cursor_ + 1 < used_.size() ? cursor_ + 1 : 0;
    const auto slot = static_cast<Slot>(cursor_ * bits) + static_cast<Slot>(std::countr_one(used_[cursor_]));
    used_[cursor_] |= mask(slot);
    return slot;
  }

  void kill(Slot slot) noexcept { dead_[slot / bits] |= mask(slot); }
  [[nodiscard]] bool is_dead(Slot slot) const noexcept { return (dead_[slot / bits] & mask(slot)) != 0; }

  /// The entry has left the heap.
  void give_back(Slot slot) noexcept {
    used_[slot / bits] &= ~mask(slot);
    dead_[slot / bits] &= ~mask(slot);
  }

  [[nodiscard]] bool is_large() const noexcept { return used_.size() > 64; }

 private:
  static constexpr Slot bits = 64;
  static std::uint64_t mask(Slot slot) noexcept { return std::uint64_t{1} << slot % bits; }

  [[gnu::noinline]] void grow(std::size_t count) {
    dead_.resize(count * 2 / bits + 1);
    used_.resize(dead_.size());
  }

  std::vector<std::uint64_t> used_;
  std::vector<std::uint64_t> dead_;  // Apart, as cancelling touches these alone.
  std::size_t cursor_ = 0;
};

}  // namespace filch::detail
