#pragma once

#include <filch/detail/front.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/parallel/for.hpp>

namespace filch {

/// The first element of `range` for which `pred` is true, or the end. All threads search from the front, so
/// `pred` sees few elements beyond the match.
template <detail::RandomAccessRange R, class Pred>
  requires std::predicate<const Pred&, detail::ElementOf<R>>
[[nodiscard]] detail::IteratorOf<R> parallel_find_if(R&& range, const Pred& pred,
                                                     const LoopOptions& options = {}) {
  const std::uint64_t count = detail::length_of(range);
  const auto begin = std::ranges::begin(range);
  detail::Front front;
  alignas(64) detail::Atomic<std::uint64_t> found{count};
  detail::for_each_piece(count, options, detail::CallCost::none, [&](detail::Piece& piece) {
    detail::Local<Pred> matches = pred;
    const auto first = begin;
    while (detail::Chunk chunk = piece.next()) {
      // Whatever comes before a match has been claimed.
      std::uint64_t best = found.load();
      if (best != count) continue;
      chunk = front.trade(chunk);
#pragma GCC unroll 4
      for (; chunk.begin != chunk.end; ++chunk.begin) {
        if (matches(detail::at(first, chunk.begin))) [[unlikely]] {
          break;
        }
      }
      if (!chunk) continue;
      while (chunk.begin < best && !found.compare_exchange_weak(best, chunk.begin)) {
      }
    }
  });
  return detail::advanced(begin, found.load());
}

}  // namespace filch
