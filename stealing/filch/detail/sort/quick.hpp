// The serial kernels of parallel_sort.
#pragma once

#include <cstddef>

#include <filch/detail/sort/buffer.hpp>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/elements.hpp>
#include <filch/detail/sort/partition.hpp>
#include <filch/detail/sort/vector.hpp>
#include <iterator>
#include <type_traits>
#include <utility>

namespace filch::detail::sorting {

template <class It, class Less>
class QuickSorter final : public RangeKernels<QuickKernels, It, Less> {
  using Base = RangeKernels<QuickKernels, It, Less>;
  using Base::control_;
  using Base::first_;
  using Base::less_;
  using Base::trend_of;
  using Value = std::iter_value_t<It>;
  using Comp = typename Less::Comparator;
  // A copy can stay in registers.
  using Pivot = std::conditional_t<PlainElements<It>, Value, std::iter_reference_t<It>>;

 public:
  using Base::Base;

  void run(std::ptrdiff_t size) { quick_sort(*this, size, VectorSortable<It, Less> ? 4096 : 512, control_); }

  std::ptrdiff_t partition(Slice front, Slice back, std::ptrdiff_t pivot_at, bool ties) override {
    if constexpr (VectorSortable<It, Less>) {
      if (front.size() >= 1024 && trend_of(front) == Trend::none) {
        const std::ptrdiff_t lesser =
            vector_partition(first_, front, back, pivot_at, ties, number_order<Value, Comp>());
        if (lesser != no_vectors) return lesser;
      }
    }
    Pivot pivot = first_[pivot_at];
    const Less less = less_;
    if (ties)
      return block_partition(first_, front, back, [&](auto&& element) { return !less(pivot, element); });
    return block_partition(first_, front, back, [&](auto&& element) { return less(element, pivot); });
  }

  void sort(Slice slice) override {
    const Trend trend = trend_of(slice);
    if (trend == Trend::falling) this->reverse(slice);
    if (trend != Trend::none) {
      if (try_insertion_sort(first_ + slice.first, slice.size(), less_) || try_sorting_outliers(slice))
        return;
    }
    if constexpr (VectorSortable<It, Less>) {
      if (vector_sort(first_ + slice.first, slice.size(), number_order<Value, Comp>())) return;
    }
    sort(slice, 0, depth_limit(slice.size()));
  }

 private:
  /// Partitions what follows the pivot, which is first in `slice`. Returns where the right part begins.
  std::ptrdiff_t split(Slice slice, bool ties) {
    const Slice others{slice.first + 1, slice.last};
    if constexpr (PlainElements<It>) {
      if (!ties && others.size() < 512) {
        Pivot pivot = first_[slice.first];
        const auto below = [&, less = less_](Value& element) { return less(element, pivot); };
        return others.first + sweep_partition(first_ + others.first, others.size(), below);
      }
    }
    return others.first + partition(others, {others.last, others.last}, slice.first, ties);
  }

  /// Gathers at the end both elements of every descent, sorts those, and merges them back. Returns false,
  /// with the slice unsorted, if they are many or there is no room for them.
  bool try_sorting_outliers(Slice slice) {
    const Less less = less_;
    const It first = first_ + slice.first;
    std::ptrdiff_t kept = 0;
    for (std::ptrdiff_t next = 0; next < slice.size(); ++next) {
      if (kept > 0 && less(first[next], first[kept - 1])) {
        if (next - --kept > 64 + next / 3) return false;
      } else if (kept++ != next) {
        std::ranges::iter_swap(first + (kept - 1), first + next);
      }
    }
    const Slice outliers{slice.first + kept, slice.last};
    SortBuffer<Value> room;
    if (!room.try_allocate(outliers.size())) return false;
    sort(outliers, outliers.first, depth_limit(outliers.size()));
    Value* const waiting = room.get();
    Constructed<Value> held{waiting};
    std::ptrdiff_t gap = 0;  // follows the kept elements, and has a place for each one still waiting
    control_.attempt([&] {
      for (; gap < outliers.size(); ++gap) held.append(std::ranges::iter_move(first + (kept + gap)));
      for (; gap > 0; --gap) {
        for (; kept > 0 && less(waiting[gap - 1], first[kept - 1]); --kept) {
          first[kept + gap - 1] = std::ranges::iter_move(first + (kept - 1));
        }
        first[kept + gap - 1] = std::move(waiting[gap - 1]);
      }
    });
    for (std::ptrdiff_t i = 0; i < gap; ++i) first[kept + i] = std::move(waiting[i]);
    return true;
  }

  /// Unless it starts at `floor`, no element of `slice` is less than the one before it.
  void sort(Slice slice, std::ptrdiff_t floor, int depth) {
    while (slice.size() > max_network) {
      if (--depth < 0) return heap_sort(*this, slice, control_);
      const std::ptrdiff_t pivot = slice.first;
      std::ranges::iter_swap(first_ + pivot, first_ + this->choose_pivot(slice));
      // A pivot no greater than the element before the slice is the least key: set all of those aside.
      const bool ties = pivot > floor && !this->less(pivot - 1, pivot);
      const std::ptrdiff_t rest = split(slice, ties);
      if (!ties && rest - 1 > pivot) {
        std::ranges::iter_swap(first_ + pivot, first_ + (rest - 1));
        sort({pivot, rest - 1}, floor, depth);
      }
      slice.first = rest;
    }
    if constexpr (PlainElements<It>) {
      run_network(first_ + slice.first, sorting_network(slice.size()), less_);
    } else {
      try_insertion_sort(first_ + slice.first, slice.size(), less_);
    }
  }
};

}  // namespace filch::detail::sorting
