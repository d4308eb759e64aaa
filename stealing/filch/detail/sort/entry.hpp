// From the arguments of a public sort to its kernels.
#pragma once

#include <cstddef>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/elements.hpp>
#include <filch/detail/sort/text.hpp>
#include <filch/parallel/options.hpp>
#include <ranges>

namespace filch::detail::sorting {

template <template <class, class> class Sorter, bool Stable, class Range, class Comp, class Proj>
void sort_with(Range& range, Comp& comp, Proj& proj, const LoopOptions& options) {
  using It = decltype(sorting::sort_begin(range));
  using Less = ElementLess<Comp, Proj>;
  const It first = sorting::sort_begin(range);
  const auto size = static_cast<std::ptrdiff_t>(std::ranges::distance(range));
  const Less less{comp, proj};
  SortControl control{options};
  bool handled = false;
  if constexpr (TextSortable<It, Less>)
    handled = TextSorter<It, Less>{first, less, control}.run(size, Stable);
  if (!handled) Sorter<It, Less>{first, less, control}.run(size);
  control.finish();
}

}  // namespace filch::detail::sorting
