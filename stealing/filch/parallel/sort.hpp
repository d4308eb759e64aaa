#pragma once

#include <filch/detail/sort/entry.hpp>
#include <filch/detail/sort/quick.hpp>
#include <filch/detail/usage.hpp>
#include <filch/errors.hpp>
#include <filch/parallel/options.hpp>
#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

namespace filch {

/// Sorts `range` in place by `comp(proj(a), proj(b))`, which several threads call at once. Equal elements end
/// in an unspecified order, the same on every run and for every thread count. O(n log n) on any input.
///
/// Throws what `comp` or `proj` throws, or Cancelled if `options.stop` cuts it short. Then, and also when
/// `comp` is no strict weak order, the range holds its original elements in some order, provided that
/// moving them does not throw.
template <class Range, class Comp = std::less<>, class Proj = std::identity>
  requires detail::sorting::SortableRange<Range, Comp, Proj>
void parallel_sort(Range&& range, Comp comp = {}, Proj proj = {}, const LoopOptions& options = {}) {
  detail::sorting::sort_with<detail::sorting::QuickSorter, false>(range, comp, proj, options);
}

template <class Range, class Comp>
  requires detail::sorting::SortableRange<Range, Comp, std::identity>
void parallel_sort(Range&& range, Comp comp, const LoopOptions& options) {
  filch::parallel_sort(range, std::move(comp), std::identity{}, options);
}

template <detail::sorting::SortableRange<std::less<>, std::identity> Range>
void parallel_sort(Range&& range, const LoopOptions& options) {
  filch::parallel_sort(range, std::less<>{}, std::identity{}, options);
}

/// The same, for the elements from `first` up to `last`.
template <std::random_access_iterator It, class Comp = std::less<>, class Proj = std::identity>
  requires detail::sorting::SortableRange<std::ranges::subrange<It>, Comp, Proj>
void parallel_sort(It first, It last, Comp comp = {}, Proj proj = {}, const LoopOptions& options = {}) {
  filch::parallel_sort(std::ranges::subrange(first, last), std::move(comp), std::move(proj), options);
}

FILCH_USAGE(parallel_sort,
            "takes (writable random-access range, comp(a, b), proj(element)); without comp, elements need <");

}  // namespace filch
