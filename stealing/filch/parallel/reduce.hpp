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
#include <filch/parallel/blocked.hpp>
#include <filch/parallel/for.hpp>

namespace filch {

/// Makes one T of two.
template <class F, class T>
concept Combiner =
    std::invocable<const F&, T, T> && std::convertible_to<std::invoke_result_t<const F&, T, T>, T>;

namespace detail {

/// Reduces the numbers below `count`, where `extend(sum, begin, end)` adds a run of them to a sum.
template <class T, class Extend, class Op>
T reduce(std::uint64_t count, T identity, const Extend& extend, const Op& op, const LoopOptions& options,
         CallCost cost) {
  const Leaves leaves(count, options.grain);
  if (count == 0) return identity;
  if constexpr (!SmallValue<T>) {
    if (options.grain == 0) {
      return sum_pieces<T>(
          count, options.stop, cost, [&](std::uint64_t) { return identity; },
          [&](T& sum, Chunk chunk) { sum = extend(std::move(sum), chunk.begin, chunk.end); },
          [&](T& left, T&& right) { left = combined<T>(op, std::move(left), std::move(right)); });
    }
  }
  const auto add = [&](TreeSum<T>& tree, Chunk chunk) {
    Local<Extend> body = extend;
    const Leaves local = leaves;
    for (std::uint64_t leaf = chunk.begin; leaf < chunk.end; ++leaf)
      tree.add(body(T(identity), local.begin(leaf), local.end(leaf)), 1, op);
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
  return reduce(count, std::move(identity), extend, op, options, CallCost::none);
}

}  // namespace detail

/// Combines `map(i)` for each integer from `first` to before `last`.
template <Index First, Index Last, std::copyable T, class Map, Combiner<T> Combine>
  requires std::invocable<const Map&, std::common_type_t<First, Last>>
T parallel_reduce(First first, Last last, T identity, const Map& map, const Combine& combine,
                  const LoopOptions& options = {}) {
  const Blocked range(first, last);
  const auto element = [range, &map](std::uint64_t i) -> decltype(auto) {
    return map(range.slice(i, i).begin());
  };
  return detail::reduce_elements(range.size(), std::move(identity), element, combine, options);
}

/// Combines the results for blocks that cover `range`. `body(block, sum)` returns `sum` with the block added.
template <Index I, std::copyable T, class Body, Combiner<T> Combine>
  requires std::invocable<const Body&, Blocked<I>, T>
T parallel_reduce(Blocked<I> range, T identity, const Body& body, const Combine& combine,
                  const LoopOptions& options = {}) {
  using Result = std::invoke_result_t<const Body&, Blocked<I>, T>;
  static_assert(!std::is_void_v<Result>, "filch::parallel_reduce: the body must return its accumulator");
  static_assert(!detail::Truncates<Result, T>,
                "filch::parallel_reduce: an integer identity would drop the values' fractions; write 0.0");
  const auto extend = [range, &body](T sum, std::uint64_t begin, std::uint64_t end) {
    return static_cast<T>(body(range.slice(begin, end), std::move(sum)));
  };
  return detail::reduce(range.size(), std::move(identity), extend, combine, options,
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

}  // namespace filch
