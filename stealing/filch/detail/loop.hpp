// The primitive under every loop: a range of numbers, which thieves halve without its owner's help.
#pragma once

#include <cstdint>
#include <filch/detail/sync.hpp>
#include <filch/parallel/options.hpp>

namespace filch::detail {

class Loop;

/// The numbers from `begin` to before `end`.
struct Chunk {
  std::uint64_t begin;
  std::uint64_t end;
  explicit operator bool() const noexcept { return begin != end; }
};

/// What a call of a loop's body costs beside its elements.
enum class CallCost : std::uint8_t {
  none,     ///< Chunks last a few microseconds, so that a thief can always get the rest.
  misses,   ///< Some cache misses, so chunks do not shrink toward the end.
  seek,     ///< A jump in memory, which stops the prefetcher. In a long loop, chunks last up to 100 µs.
  unknown,  ///< Chunks also grow with the work done, so that there are only logarithmically many.
};

/// A stretch of a loop that one thread works through in order, while thieves take from its far end.
class Piece {
 public:
  /// The next numbers, which follow on the last; empty when the piece is over or the loop has been stopped.
  /// With a grain, a chunk starts at a multiple of it.
  [[gnu::always_inline]] Chunk next() noexcept {
    auto [begin, end] = claim();
    // GCC would store the two and load them as one vector, which stalls for longer than a short chunk takes.
    asm("" : "+r"(begin), "+r"(end));
    return {begin, end};
  }

 private:
  friend class Loop;
  Piece(Loop& loop, std::uint32_t begin, std::uint32_t end) noexcept;
  Chunk claim() noexcept;
  void resize_chunk() noexcept;

  /// In the loop's units: the end above, the next unclaimed one below.
  alignas(64) Atomic<std::uint64_t> bounds_;
  Loop& loop_;
  const std::uint32_t begin_;
  std::uint32_t next_;
  std::uint32_t end_;  // As last seen.
  std::uint32_t chunk_ = 1;
  std::uint32_t largest_chunk_;
  bool is_brief_ = false;
  const std::uint64_t start_;
  std::uint64_t chunk_start_ = start_;
};

void run_loop(std::uint64_t count, const LoopOptions& options, CallCost cost,
              void (*work)(const void*, Piece&), const void* context);

/// Divides the numbers below `count` into pieces, one more for each steal, and calls `work(piece)` for each.
/// That must take chunks until there are none. Throws the first failure, or Cancelled if any chunk was
/// skipped.
template <class Work>
void for_each_piece(std::uint64_t count, const LoopOptions& options, CallCost cost, const Work& work) {
  run_loop(
      count, options, cost,
      [](const void* context, Piece& piece) { (*static_cast<const Work*>(context))(piece); }, &work);
}

}  // namespace filch::detail
