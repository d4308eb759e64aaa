// Reductions. `combine` must be associative and need not be commutative, and `identity` must change nothing
// that it is combined with.
//
// For numbers and trivially copyable types of up to 256 bytes, and for any type once a grain is given, the
// result has the same bits on every run and for every thread count. Otherwise the identity is copied only
// once, and once more for each steal.
#pragma once

#include <concepts>
#include <filch/detail/grouping.hpp>
#include <filch/detail/partials.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/tree_sum.hpp>
#include <filch/detail/usage.hpp>
#include <filch/parallel/blocked.hpp>
#include <filch/parallel/for.hpp>

namespace filch {

namespace detail {

/// Out of line, so that the compiler lays the user's loop out as the hot one that it is.
template <class T, class Extend>
[[gnu::noinline]] T sum_leaf(const Extend& extend, const T& identity, std::uint64_t begin,
                             std::uint64_t end) {
  Local<Extend> body = extend;
  return body(T(identity), begin, end);
}

/// Reduces the numbers below `count`, where `extend(sum, begin, end)` adds a run of them to a sum.
template <bool has_fixed_grouping, class T, class Extend, class Op>
T reduce(std::uint64_t count, T identity, const Extend& extend, const Op& op, const LoopOptions& options,
         CallCost cost) {
  const Leaves leaves = Leaves::of_tree(count, options.grain);
  if (count == 0) return identity;
  if constexpr (!has_fixed_grouping) {
    if (options.grain == 0) {
      return sum_pieces<T>(
          count, options.stop, cost, [&](std::uint64_t) { return identity; },
          [&](T& sum, Chunk chunk) { sum = extend(std::move(sum), chunk.begin, chunk.end); },
          [&](T& left, T&& right) { left = combined<T>(op, std::move(left), std::move(right)); });
    }
  }
  const auto add = [&](TreeSum<T>& tree, Chunk chunk) {
    Local<Extend> body = extend;
    Local<T> start = identity;
    const std::uint64_t full_end = chunk.end - (chunk.end == leaves.count() ? 1 : 0);
    // A loop over a short leaf costs more than the leaf's additions, unless the compiler knows its length.
    if (std::is_arithmetic_v<T> && leaves.size() == Leaves::short_size) {
      constexpr std::uint64_t size = Leaves::short_size;
      tree.add_leaves(
          full_end, [&](std::uint64_t i) { return body(T(start), i * size, i * size + size); }, op);
    } else {
      const std::uint64_t size = leaves.size();
      tree.add_leaves(
          full_end, [&](std::uint64_t i) { return sum_leaf<T>(extend, start, i * size, i * size + size); },
          op);
    }
    if (chunk.end == leaves.count())
      tree.add(sum_leaf<T>(extend, start, leaves.begin(chunk.end - 1), count), 1, op);
  };
  return sum_pieces<TreeSum<T>>(
             leaves.count(), options.stop, CallCost::none,
             [&](std::uint64_t begin) { return TreeSum<T>(begin, leaves.count()); }, add,
             [&](TreeSum<T>& left, TreeSum<T>&& right) { left.append(std::move(right), op); })
      .total(op);
}

template <class T, class Element, class Op>
T reduce_elements(std::uint64_t count, T identity, const Element& element, const Op& op,
                  const LoopOptions& options) {
  static_assert(!Truncates<decltype(element(0)), T>,
                "filch::parallel_reduce: an integer identity would drop the values' fractions; write 0.0");
  const auto extend = [element, &op](T sum, std::uint64_t begin, std::uint64_t end) {
    return fold(std::move(sum), begin, end, element, op);
  };
  constexpr bool has_fixed_grouping = SmallValue<T> && !ExactSum<T, Op>;
  return reduce<has_fixed_grouping>(count, std::move(identity), extend, op, options, CallCost::none);
}

template <class Body, class Block, class T>
[[gnu::always_inline]] inline T add_block(const Body& body, Block block, T&& sum) {
  using Result = std::invoke_result_t<const Body&, Block, T>;
  static_assert(!Truncates<Result, T>,
                "filch::parallel_reduce: an integer identity would drop the values' fractions; write 0.0");
  return static_cast<T>(body(std::move(block), std::forward<T>(sum)));
}

}  // namespace detail

/// Combines `map(i)` for each integer from `first` to before `last`.
template <Index First, Index Last, std::copyable T, class Map, Combiner<T> Combine>
  requires std::invocable<const Combine&, T,
                          std::invoke_result_t<const Map&, std::common_type_t<First, Last>>>
T parallel_reduce(First first, Last last, T identity, const Map& map, const Combine& combine,
                  const LoopOptions& options = {}) {
  const Blocked range(first, last);
  // A number is copied, as a reference to one may be to the index itself.
  using Mapped = std::invoke_result_t<const Map&, std::common_type_t<First, Last>>;
  using Element =
      std::conditional_t<std::is_arithmetic_v<std::decay_t<Mapped>>, std::decay_t<Mapped>, Mapped>;
  const auto element = [range, held = detail::Held<Map>{map}](std::uint64_t i) -> Element {
    return held.f(range.slice(i, i).begin());
  };
  return detail::reduce_elements(range.size(), std::move(identity), element, combine, options);
}

/// Combines the results for blocks that cover `range`. `body(block, sum)` returns `sum` with the block added.
template <Index I, std::copyable T, class Body, Combiner<T> Combine>
  requires(!std::is_void_v<std::invoke_result_t<const Body&, Blocked<I>, T>>)
T parallel_reduce(Blocked<I> range, T identity, const Body& body, const Combine& combine,
                  const LoopOptions& options = {}) {
  const auto extend = [range, held = detail::Held<Body>{body}](T sum, std::uint64_t begin,
                                                               std::uint64_t end) {
    return detail::add_block(held.f, range.slice(begin, end), std::move(sum));
  };
  return detail::reduce<detail::SmallValue<T>>(range.size(), std::move(identity), extend, combine, options,
                                               detail::CallCost::unknown);
}

/// The same for the tiles of a Blocked2D or Blocked3D, which are combined page by page and row by row.
template <detail::Tileable Space, std::copyable T, class Body, Combiner<T> Combine>
  requires(!std::is_void_v<std::invoke_result_t<const Body&, Space, T>>)
T parallel_reduce(const Space& space, T identity, const Body& body, const Combine& combine,
                  const LoopOptions& options = {}) {
  const detail::Tiling tiling(detail::extents_of(space), options.grain);
  const auto extend = [&](T sum, std::uint64_t begin, std::uint64_t end) {
    for (detail::Chunk tiles{begin, end}; tiles;)
      sum = detail::add_block(body, detail::part_of(space, tiling.take(tiles)), std::move(sum));
    return sum;
  };
  return detail::reduce<detail::SmallValue<T>>(tiling.count(), std::move(identity), extend, combine,
                                               {.grain = options.grain == 0 ? 0 : 1, .stop = options.stop},
                                               detail::CallCost::unknown);
}

/// Combines the elements of `range`.
template <detail::RandomAccessRange R, std::copyable T, Combiner<T> Combine>
  requires std::invocable<const Combine&, T, detail::ElementOf<R>>
T parallel_reduce(R&& range, T identity, const Combine& combine, const LoopOptions& options = {}) {
  const auto element = [first = std::ranges::begin(range)](std::uint64_t i) -> decltype(auto) {
    return detail::at(first, i);
  };
  return detail::reduce_elements(detail::length_of(range), std::move(identity), element, combine, options);
}

FILCH_USAGE(
    parallel_reduce,
    "takes (integer, integer, identity, T map(i), combine), (Blocked, identity, T body(block, T), "
    "combine) or (random-access range, identity, combine), with T combine(T, T); none can be mutable");

}  // namespace filch
