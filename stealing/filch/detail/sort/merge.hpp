// The serial kernels of parallel_stable_sort.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filch/detail/sort/buffer.hpp>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/elements.hpp>
#include <filch/detail/unroll.hpp>
#include <iterator>
#include <memory>
#include <utility>

namespace filch::detail::sorting {

/// A merge in progress, of two runs of `from` into `to`. It works from both ends, which gives the processor
/// two independent chains of comparisons. The ends never meet, whatever the comparator says.
template <class From, class To>
struct Merge {
  From from;
  To to;
  Slice a;
  Slice b;
  Slice out;

  /// Compares until one run is used up.
  template <class Less>
  void interleave(Less less) {
    constexpr std::ptrdiff_t stretch = 16;
    bool lopsided = false;
    while (shorter() > 0) {
      if (a.size() >= 2 * stretch && !less(from[b.first], from[a.first + stretch - 1])) {
        take(a, stretch);
        lopsided = true;
      } else if (b.size() >= 2 * stretch && less(from[b.first + stretch - 1], from[a.first])) {
        take(b, stretch);
        lopsided = true;
      } else if (std::exchange(lopsided, false) || shorter() == 1) {
        take_branching(stretch, less);
      } else {
        take_from_both_ends(std::min(stretch, shorter() / 2), less);
      }
    }
  }

  void take_rest() {
    take(a, a.size());
    take(b, b.size());
  }

 private:
  [[nodiscard]] std::ptrdiff_t shorter() const { return std::min(a.size(), b.size()); }

  void transfer(std::ptrdiff_t source, std::ptrdiff_t target) {
    if constexpr (PlainElements<From> && PlainElements<To>) {
      sorting::overwrite(to[target], from[source]);
    } else {
      to[target] = std::ranges::iter_move(from + source);
    }
  }

  void take(Slice& run, std::ptrdiff_t count) {
    for (std::ptrdiff_t i = 0; i < count; ++i) transfer(run.first + i, out.first + i);
    run.first += count;
    out.first += count;
  }

  /// For where one run has just had its way, so that a branch will mostly be predicted.
  template <class Less>
  void take_branching(std::ptrdiff_t count, Less less) {
    for (; count > 0; --count) {
      if (less(from[b.first], from[a.first])) {
        take(b, 1);
        if (b.size() == 0) return;
      } else {
        take(a, 1);
        if (a.size() == 0) return;
      }
    }
  }

  template <class Less>
  void take_from_both_ends(std::ptrdiff_t count, Less less) {
    for (; count > 0; --count) {
      const std::ptrdiff_t from_b = sorting::bit_of(less(from[b.first], from[a.first]));
      transfer(a.first ^ ((a.first ^ b.first) & -from_b), out.first++);
      a.first += 1 - from_b;
      b.first += from_b;
      const std::ptrdiff_t from_a = sorting::bit_of(less(from[b.last - 1], from[a.last - 1]));
      transfer((b.last ^ ((a.last ^ b.last) & -from_a)) - 1, --out.last);
      a.last -= from_a;
      b.last -= 1 - from_a;
    }
  }
};

template <class It, class Less>
class MergeSorter final : public RangeKernels<MergeKernels, It, Less> {
  using Base = RangeKernels<MergeKernels, It, Less>;
  using Base::control_;
  using Base::first_;
  using Base::less_;
  using Value = std::iter_value_t<It>;

 public:
  using Base::Base;

  void run(std::ptrdiff_t size) { merge_sort(*this, size, PlainElements<It>, control_); }

  void allocate(std::ptrdiff_t size) override { buffer_.allocate(size); }

  bool construct(Slice slice) override {
    // Values need no default constructor: one element is handed down the slice, leaving husks behind.
    Constructed<Value> husks{buffer_.get() + slice.first};
    const It lender = first_ + slice.first;
    husks.append(std::ranges::iter_move(lender));
    control_.attempt([&] {
      for (std::ptrdiff_t i = 1; i < slice.size(); ++i) husks.append(std::move(husks.back()));
    });
    *lender = std::move(husks.back());
    if (control_.halted()) return false;
    husks.release();
    return true;
  }

  void destroy(Slice slice) noexcept override { std::destroy_n(buffer_.get() + slice.first, slice.size()); }

  bool less_on(Side side, std::ptrdiff_t a, std::ptrdiff_t b) override {
    return side == Side::range ? this->less(a, b) : less_(buffer_.get()[a], buffer_.get()[b]);
  }

  void sort(Slice slice, Side to) override {
    Trend trend = Trend::none;
    control_.attempt([&] {
      trend = this->trend_of(slice);
      // A run this long is no accident.
      const Slice probe{slice.first + slice.size() / 2, slice.first + slice.size() / 2 + 24};
      if (probe.last < slice.last && this->all_steps(probe, false, false)) trend = Trend::rising;
    });
    if constexpr (PlainElements<It>) {
      // Merging takes fewer comparisons, and on a short slice no more time.
      if (trend == Trend::none && slice.size() > 128) {
        partition_sort(slice, depth_limit(slice.size()));
        if (to == Side::buffer) move_to_buffer(slice);
        return;
      }
    }
    sort(slice, to, trend);
  }

  void merge(Side from, Slice a, Slice b, std::ptrdiff_t out) override {
    if (from == Side::range) {
      merge(first_, buffer_.get(), a, b, out);
    } else {
      merge(buffer_.get(), first_, a, b, out);
    }
  }

 private:
  void move_to_buffer(Slice slice) { merge(Side::range, slice, {slice.last, slice.last}, slice.first); }

  /// A stable quicksort, within the range. Unlike a merge's, its comparisons do not wait for one another.
  void partition_sort(Slice slice, int depth) {
    for (; slice.size() > max_stable_network && depth > 0; --depth) {
      std::ptrdiff_t split = slice.last;
      bool ties = false;
      control_.attempt([&, less = less_] {
        Value pivot = first_[this->choose_pivot(slice)];
        split = partition(slice, [&](Value& element) { return less(element, pivot); });
        // The pivot is the least key: set all of those aside.
        ties = split == slice.first;
        if (ties) split = partition(slice, [&](Value& element) { return !less(pivot, element); });
      });
      if (control_.halted()) return;
      if (!ties) partition_sort({slice.first, split}, depth - 1);
      slice.first = split;
    }
    sort(slice, Side::range, Trend::none);
  }

  /// Copies each element to both parts, and advances one. The right part waits in the buffer.
  template <class Predicate>
  std::ptrdiff_t partition(Slice slice, Predicate goes_left) {
    const It first = first_ + slice.first;
    Value* const waiting = buffer_.get() + slice.first;
    const std::ptrdiff_t size = slice.size();
    std::ptrdiff_t left = 0;
    std::ptrdiff_t seen = 0;
    try {
      FILCH_UNROLL(4)
      for (; seen < size; ++seen) {
        const bool stays = goes_left(first[seen]);
        const Value element = first[seen];
        sorting::overwrite(first[left], element);
        sorting::overwrite(waiting[seen - left], element);
        left += stays;
      }
    } catch (...) {
      control_.fail();
    }
    std::uninitialized_copy_n(waiting, seen - left, first + left);
    return slice.first + left;
  }

  /// Sorts a slice where it lies, if it is small or its trend makes that cheap.
  bool try_sort_in_place(Slice slice, Trend trend) {
    const bool small = slice.size() <= max_stable_network;
    if constexpr (PlainElements<It>) {
      if (small) {
        run_network(first_ + slice.first, stable_sorting_network(slice.size()), less_);
        return true;
      }
    }
    if (small || trend == Trend::rising) return try_insertion_sort(first_ + slice.first, slice.size(), less_);
    if (!this->all_steps({slice.first, slice.last - 1}, false, true)) return false;
    this->reverse(slice);
    return true;
  }

  void sort(Slice slice, Side to, Trend trend) {
    // A small slice is split once more rather than moved to the buffer unmerged.
    if (slice.size() <= max_stable_network ? to == Side::range : trend != Trend::none) {
      bool sorted = true;
      control_.attempt([&] { sorted = try_sort_in_place(slice, trend); });
      if (sorted && to == Side::buffer) move_to_buffer(slice);
      if (sorted) return;
    }
    const std::ptrdiff_t middle = slice.first + slice.size() / 2;
    sort({slice.first, middle}, opposite(to), trend);
    sort({middle, slice.last}, opposite(to), trend);
    merge(opposite(to), {slice.first, middle}, {middle, slice.last}, slice.first);
  }

  template <class From, class To>
  [[gnu::flatten]] void merge(From from, To to, Slice a, Slice b, std::ptrdiff_t out) {
    Merge<From, To> merge{from, to, a, b, {out, out + a.size() + b.size()}};
    control_.attempt([&] {
      if (a.size() > 0 && b.size() > 0 && less_(from[b.first], from[a.last - 1])) merge.interleave(less_);
    });
    merge.take_rest();
  }

  SortBuffer<Value> buffer_;
};

}  // namespace filch::detail::sorting
