// A merge sort whose merges are themselves parallel. Runs go back and forth between the range and the buffer.
// Once halted it makes the same moves without comparing, so every element ends in the range.
#include <algorithm>
#include <array>
#include <cstddef>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/elements.hpp>
#include <tuple>

#include "tasks.hpp"

namespace filch::detail::sorting {
namespace {

struct ParallelMergeSort {
  MergeKernels& kernels;
  SortControl& control;
  std::ptrdiff_t leaf;

  /// Sorts a slice of the range to side `to`, or leaves it in the range if it needs no merging. Returns
  /// which.
  [[nodiscard]] Side sort(Slice slice, Side to) const {
    if (control.halted()) return Side::range;
    if (slice.size() <= leaf) {
      bool sorted = true;
      control.attempt([&] { sorted = sort_if_monotone(kernels, slice, true, control); });
      if (sorted) return Side::range;
      kernels.sort(slice, to);
      return to;
    }
    const std::ptrdiff_t middle = slice.first + slice.size() / 2;
    const std::array<Slice, 2> halves{{{slice.first, middle}, {middle, slice.last}}};
    const Side from = opposite(to);
    std::array sides{Side::range, Side::range};
    run_both(control, [&](std::size_t half) { sides[half] = sort(halves[half], from); });
    if (sides == std::array{Side::range, Side::range}) {
      bool in_order = true;
      control.attempt([&] { in_order = !kernels.less(middle, middle - 1); });
      if (in_order) return Side::range;
    }
    for (std::size_t half = 0; half < 2; ++half) {
      if (sides[half] != from) merge(Side::range, halves[half], {middle, middle}, halves[half].first);
    }
    merge(from, halves[0], halves[1], slice.first);
    return to;
  }

  void merge(Side from, Slice a, Slice b, std::ptrdiff_t out) const {
    const std::ptrdiff_t size = a.size() + b.size();
    if (size <= std::min<std::ptrdiff_t>(4 * leaf, 4096)) {
      return kernels.merge(from, a, b, out);
    }
    // Finds how many elements of `a` belong in the first half of the output.
    const std::ptrdiff_t half = size / 2;
    const Slice possible{std::max<std::ptrdiff_t>(half - b.size(), 0), std::min(half, a.size())};
    std::ptrdiff_t taken = possible.last;
    control.attempt([&] {
      taken = first_where(possible, [&](std::ptrdiff_t i) {
        return kernels.less_on(from, b.first + (half - i - 1), a.first + i);
      });
    });
    const std::array a_edges{a.first, a.first + taken, a.last};
    const std::array b_edges{b.first, b.first + (half - taken), b.last};
    run_both(control, [&](std::size_t i) {
      merge(from, {a_edges[i], a_edges[i + 1]}, {b_edges[i], b_edges[i + 1]}, i == 0 ? out : out + half);
    });
  }
};

}  // namespace

void merge_sort(MergeKernels& kernels, std::ptrdiff_t size, bool plain, SortControl& control) {
  if (size <= 0) return;
  const Blocks blocks{{0, size}, 4096};
  std::array<bool, Blocks::max_count> constructed{};
  control.attempt([&] {
    if (sort_if_monotone(kernels, {0, size}, true, control)) return;
    if (size <= max_stable_network) return kernels.sort({0, size}, Side::range);
    kernels.allocate(size);
    if (!plain) {
      blocks.for_each(control,
                      [&](std::size_t block) { constructed[block] = kernels.construct(blocks[block]); });
    }
    std::ignore =
        ParallelMergeSort{kernels, control, control.leaf_size(size, 512)}.sort({0, size}, Side::range);
  });
  if (std::ranges::find(constructed, true) != constructed.end()) {
    blocks.for_each(control, [&](std::size_t block) {
      if (constructed[block]) kernels.destroy(blocks[block]);
    });
  }
}

}  // namespace filch::detail::sorting
