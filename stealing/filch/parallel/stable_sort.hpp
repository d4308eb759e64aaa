#pragma once

#include <concepts>
#include <filch/detail/sort/entry.hpp>
#include <filch/detail/sort/merge.hpp>
#include <filch/detail/usage.hpp>
#include <filch/errors.hpp>
#include <filch/parallel/options.hpp>
#include <filch/parallel/sort.hpp>
#include <functional>
#include <iterator>
#include <ranges>
#include <utility>

namespace filch {

/// As parallel_sort, but equal elements keep their order. Takes a buffer as large as the range, and throws
/// std::bad_alloc, with the range untouched, if there is none to be had.
template <class Range, class Comp = std::less<>, class Proj = std::identity>
  requires detail::sorting::SortableRange<Range, Comp, Proj>
void parallel_stable_sort(Range&& range, Comp comp = {}, Proj proj = {}, const LoopOptions& options = {}) {
  using It = decltype(detail::sorting::sort_begin(range));
  using Less = detail::sorting::ElementLess<Comp, Proj>;
  if constexpr (std::integral<std::iter_value_t<It>> && detail::sorting::NaturalElements<It, Less>) {
    // Equal integers cannot be told apart. Equal floats can: 0.0 and -0.0.
    filch::parallel_sort(range, comp, proj, options);
  } else {
    detail::sorting::sort_with<detail::sorting::MergeSorter, true>(range, comp, proj, options);
  }
}

template <class Range, class Comp>
  requires detail::sorting::SortableRange<Range, Comp, std::identity>
void parallel_stable_sort(Range&& range, Comp comp, const LoopOptions& options) {
  filch::parallel_stable_sort(range, std::move(comp), std::identity{}, options);
}

template <detail::sorting::SortableRange<std::less<>, std::identity> Range>
void parallel_stable_sort(Range&& range, const LoopOptions& options) {
  filch::parallel_stable_sort(range, std::less<>{}, std::identity{}, options);
}

/// The same, for the elements from `first` up to `last`.
template <std::random_access_iterator It, class Comp = std::less<>, class Proj = std::identity>
  requires detail::sorting::SortableRange<std::ranges::subrange<It>, Comp, Proj>
void parallel_stable_sort(It first, It last, Comp comp = {}, Proj proj = {},
                          const LoopOptions& options = {}) {
  filch::parallel_stable_sort(std::ranges::subrange(first, last), std::move(comp), std::move(proj), options);
}

FILCH_USAGE(parallel_stable_sort,
            "takes (writable random-access range, comp(a, b), proj(element)); without comp, elements need <");

}  // namespace filch
