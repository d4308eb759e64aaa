// The delayed-work heap. It knows no thread and no clock.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace filch::detail {

/// A place in line: the earliest `due` goes first, and the lowest `ticket` among equals.
struct Turn {
  std::chrono::nanoseconds due;  ///< Not negative.
  std::uint64_t ticket;

  /// Has no branch, because a heap's comparisons are unpredictable.
  friend bool operator<(const Turn& a, const Turn& b) noexcept {
    return static_cast<std::uint64_t>(a.due.count()) <
           static_cast<std::uint64_t>(b.due.count()) + (a.ticket < b.ticket ? 1U : 0U);
  }
};

/// A 4-ary min-heap of trivially copyable values. It is stored in chunks, so that it grows without a pause to
/// copy, and shrinks without allocating.
template <class Value>
class TimerHeap {
 public:
  struct Entry {
    Turn turn;
    Value value;
  };

  [[nodiscard]] std::size_t size() const noexcept { return end_ - root; }
  [[nodiscard]] bool empty() const noexcept { return end_ == root; }
  [[nodiscard]] const Entry& top() const noexcept { return at(root); }

  /// The entries, in no order.
  const Entry& operator[](std::size_t index) const noexcept { return at(root + index); }

  /// Sets room aside for one `push`. If it throws, nothing has changed. Right after `pop` it does not throw.
  void reserve() {
    if (end_ + reserved_ >= chunks_.size() * chunk_size) {
      chunks_.push_back(std::make_unique_for_overwrite<Chunk>());
    }
    ++reserved_;
  }
  void unreserve() noexcept {
    --reserved_;
    trim();
  }

  /// Uses up one `reserve`.
  void push(const Entry& entry) noexcept {
    --reserved_;
    rise(end_++, entry);
  }

  void pop() noexcept { erase(0); }

  void erase(std::size_t index) noexcept {
    const Entry last = at(--end_);
    // The last entry nearly always belongs at the bottom, so it is not compared on the way down.
    if (root + index != end_) rise(sink_hole(root + index), last);
    trim();
  }

 private:
  // With the root at 3, siblings start at a multiple of 4 and so share a chunk.
  static constexpr std::size_t root = 3;
  static constexpr std::size_t parent_of(std::size_t place) { return place / 4 + 2; }
  static constexpr std::size_t first_child_of(std::size_t place) { return place * 4 - 8; }

  static constexpr std::size_t chunk_size = 512;
  using Chunk = std::array<Entry, chunk_size>;

  [[nodiscard]] Entry& at(std::size_t place) const noexcept {
    return (*chunks_[place / chunk_size])[place % chunk_size];
  }

  void rise(std::size_t hole, const Entry& entry) noexcept {
    for (; hole != root && entry.turn < at(parent_of(hole)).turn; hole = parent_of(hole)) {
      at(hole) = at(parent_of(hole));
    }
    at(hole) = entry;
  }

  /// Fills `hole` from below, level by level, and returns the leaf that is left empty.
  std::size_t sink_hole(std::size_t hole) noexcept {
    const std::size_t end = end_;
    Entry* empty = &at(hole);
    for (std::size_t first = first_child_of(hole); first < end; first = first_child_of(hole)) {
      Entry* children = &at(first);
      const std::size_t least = end - first >= 4 ? least_of_four(children) : least_of(children, end - first);
      *empty = children[least];
      empty = children + least;
      hole = first + least;
    }
    return hole;
  }

  static std::size_t least_of_four(const Entry* entries) noexcept {
    const std::size_t left = entries[1].turn < entries[0].turn ? 1 : 0;
    const std::size_t right = entries[3].turn < entries[2].turn ? 3 : 2;
    const std::size_t is_right = entries[right].turn < entries[left].turn ? 1 : 0;
    return left + (right - left) * is_right;
  }

  static std::size_t least_of(const Entry* entries, std::size_t count) noexcept {
    return static_cast<std::size_t>(
        std::min_element(entries, entries + count, [](auto& a, auto& b) { return a.turn < b.turn; }) -
        entries);
  }

  // Half a chunk is spared, so that a size that hovers at a boundary does not allocate each time.
  void trim() noexcept {
    if (end_ + reserved_ + chunk_size * 3 / 2 < chunks_.size() * chunk_size) chunks_.pop_back();
  }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::size_t end_ = root;
  std::size_t reserved_ = 0;
};

}  // namespace filch::detail
