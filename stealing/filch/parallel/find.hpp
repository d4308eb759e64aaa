#pragma once

#include <algorithm>
#include <filch/detail/front.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/usage.hpp>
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
  detail::for_each_piece(count, options, detail::CallCost::seek, [&](detail::Piece& piece) {
    detail::Local<Pred> matches = pred;
    const auto first = begin;
    while (detail::Chunk chunk = piece.next()) {
      // Whatever comes before a match has been claimed.
      std::uint64_t best = found.load();
      if (best != count) continue;
      chunk = front.trade(chunk);
      const auto end = detail::advanced(first, chunk.end);
      const auto match = std::find_if(detail::advanced(first, chunk.begin), end, [&](auto&& element) {
        return static_cast<bool>(matches(std::forward<decltype(element)>(element)));
      });
      if (match == end) continue;
      const auto index = static_cast<std::uint64_t>(match - first);
      while (index < best && !found.compare_exchange_weak(best, index)) {
      }
    }
  });
  return detail::advanced(begin, found.load());
}

FILCH_USAGE(parallel_find_if, "takes (random-access range, bool pred(element)); pred cannot be mutable");

}  // namespace filch
