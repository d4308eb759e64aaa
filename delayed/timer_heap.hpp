// The delayed-work heap. It knows no thread and no clock.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filch/detail/huge_blocks.hpp>
#include <memory>
#include <new>
#include <vector>

#include "turn.hpp"

namespace filch::detail {

/// A 4-ary min-heap of trivially copyable values. It is stored in chunks, so that it grows without a pause to
/// copy, and shrinks without allocating.
template <class Value>
class TimerHeap {
 public:
  struct Entry {
    Turn turn;
    Value value;
  };

  [[nodiscard]] std::size_t size() const noexcept { return tree_size() + line_.size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] const Entry& top() const noexcept { return line_leads() ? line_.front() : at(root); }

  /// The entries that are not lined up.
  [[nodiscard]] std::size_t tree_size() const noexcept { return end_ - root; }

  [[nodiscard]] const Entry& in_tree(std::size_t index) const noexcept { return at(root + index); }
  /// From this index on, the tree's entries have no children.
  [[nodiscard]] std::size_t first_leaf() const noexcept { return (tree_size() + 2) / 4; }

  /// The tree's entries in no order, and then the line's.
  const Entry& operator[](std::size_t index) const noexcept {
    return index < tree_size() ? in_tree(index) : line_[index - tree_size()];
  }

  /// An entry that will soon be on top, for prefetching. The heap must not be empty.
  [[nodiscard]] const Entry& upcoming() const noexcept {
    constexpr std::size_t lead = 8;
    return line_.size() > lead ? line_[lead] : top();
  }

  /// Sets room aside for one `push`. If it throws, nothing has changed. Right after `pop` it does not throw.
  void reserve() {
    if (places_needed() >= places_) [[unlikely]] {
      add_chunk();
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

  void pop() noexcept {
    if (!line_leads()) return erase(0);
    line_ = line_.subspan(1);
    trim();
  }

  /// If a good part of a large tree is due by `now`, sorts that part into a line, from which popping costs
  /// no cache misses. The order of `pop` does not change, and without memory nothing does.
  [[gnu::noinline]] void line_up(std::chrono::nanoseconds now) noexcept {
    if (!line_.empty() || !is_largely_due(now)) return;
    std::size_t count = 0;
    for (std::size_t place = root; place < end_; ++place) count += at(place).turn.due <= now ? 1U : 0U;
    line_storage_.reset(new (std::nothrow) Entry[count]);
    if (!line_storage_) return;
    line_ = {line_storage_.get(), count};
    Entry* next = line_.data();
    for (std::size_t place = root, end = std::exchange(end_, root); place < end; ++place) {
      const Entry entry = at(place);
      if (entry.turn.due <= now) {
        *next++ = entry;
      } else {
        rise(end_++, entry);
      }
    }
    sort_by_turn(line_);
  }

  /// Gives up the memory of a line that has been used up.
  std::unique_ptr<Entry[]> shed_line() noexcept { return line_.empty() ? std::move(line_storage_) : nullptr; }

  /// `index` must be below `tree_size()`.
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
  static constexpr std::size_t chunks_on_small_pages = 256;
  using Chunk = std::array<Entry, chunk_size>;

  struct FreeChunk {
    void operator()(Chunk* chunk) const noexcept {
      is_on_huge_page ? HugeBlocks::deallocate(chunk) : delete chunk;
    }
    bool is_on_huge_page;
  };
  using OwnedChunk = std::unique_ptr<Chunk, FreeChunk>;

  [[nodiscard]] Entry& at(std::size_t place) const noexcept {
    return (*chunks_[place / chunk_size])[place % chunk_size];
  }

  [[nodiscard]] bool line_leads() const noexcept {
    return !line_.empty() && (end_ == root || line_.front().turn < at(root).turn);
  }

  /// The line keeps its places in the tree, so that `reserve` cannot fail after any `pop`.
  [[nodiscard]] std::size_t places_needed() const noexcept { return end_ + reserved_ + line_.size(); }

  [[nodiscard]] bool is_largely_due(std::chrono::nanoseconds now) const noexcept {
    constexpr std::size_t samples = 32;
    if (tree_size() < chunk_size) return false;
    std::size_t due = 0;
    for (std::size_t i = 1; i <= samples; ++i)
      due += at(root + tree_size() * i / (samples + 1)).turn.due <= now ? 1U : 0U;
    return due >= samples / 8;
  }

  void rise(std::size_t hole, const Entry& entry) noexcept {
    Entry* empty = &at(hole);
    for (; hole != root && entry.turn < at(parent_of(hole)).turn; hole = parent_of(hole)) {
      Entry* parent = &at(parent_of(hole));
      *std::exchange(empty, parent) = *parent;
    }
    *empty = entry;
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
    if (places_needed() + chunk_size * 3 / 2 < places_) [[unlikely]] {
      drop_chunk();
    }
  }

  [[gnu::noinline]] void add_chunk() {
    const bool is_large = chunks_.size() >= chunks_on_small_pages;
    if (is_large && !huge_) huge_ = make_ref<HugeBlocks>(sizeof(Chunk));
    void* const block = is_large ? huge_->allocate() : nullptr;
    chunks_.push_back(OwnedChunk(block != nullptr ? ::new (block) Chunk : new Chunk, {block != nullptr}));
    places_ += chunk_size;
  }

  [[gnu::noinline]] void drop_chunk() noexcept {
    chunks_.pop_back();
    places_ -= chunk_size;
  }

  std::vector<OwnedChunk> chunks_;
  Ref<HugeBlocks> huge_;
  std::size_t places_ = 0;  // In all chunks.
  std::size_t end_ = root;
  std::size_t reserved_ = 0;
  std::span<Entry> line_;
  std::unique_ptr<Entry[]> line_storage_;
};

}  // namespace filch::detail
