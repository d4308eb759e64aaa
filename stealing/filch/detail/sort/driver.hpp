// The parallel half of the sorts. It sees positions, never elements, so it is compiled once, in the library;
// only the serial kernels behind these interfaces are templates.
#pragma once

#include <bit>
#include <cstddef>
#include <exception>
#include <filch/detail/outcome.hpp>
#include <filch/parallel/options.hpp>
#include <stop_token>

namespace filch::detail::sorting {

/// The positions [first, last).
struct Slice {
  std::ptrdiff_t first;
  std::ptrdiff_t last;

  [[nodiscard]] std::ptrdiff_t size() const { return last - first; }
};

/// The outcome of one sort, shared by its tasks. A failure or a stop request does not unwind them: they stop
/// comparing, put back whatever they hold, and finish() throws.
class SortControl {
 public:
  /// Throws std::invalid_argument for a negative grain.
  explicit SortControl(const LoopOptions& options)
      : stop_(options.stop), grain_(options.grain == 0 ? 0 : options.grain.checked("grain", 0)) {}

  /// Whether to give up. After a yes, finish() throws.
  bool halted() noexcept {
    if (outcome_.is_stopped()) return true;
    if (!stop_.stop_requested()) return false;
    outcome_.cancel();
    return true;
  }

  /// Calls `step` unless halted, and records what it throws.
  template <class Step>
  void attempt(const Step& step) noexcept {
    try {
      if (!halted()) step();
    } catch (...) {
      fail();
    }
  }

  /// Halts, and keeps the exception being handled if it is the first.
  void fail() noexcept { outcome_.fail(std::current_exception()); }

  /// Throws the first failure, else Cancelled if the sort was cut short.
  void finish() { outcome_.conclude(); }

  /// The most elements for one serial task: the caller's grain, else a share of `size` no less than `least`.
  [[nodiscard]] std::ptrdiff_t leaf_size(std::ptrdiff_t size, std::ptrdiff_t least) const;

 private:
  const std::stop_token& stop_;
  std::ptrdiff_t grain_;
  Outcome outcome_;
};

/// What both sorts need of a range.
class SortKernels {
 public:
  /// Whether, for every position i of `pairs`, "element i + 1 is less than element i" equals `expected`.
  /// `flipped` asks the question the other way round.
  virtual bool all_steps(Slice pairs, bool flipped, bool expected) = 0;
  virtual bool less(std::ptrdiff_t a, std::ptrdiff_t b) = 0;
  /// Swaps the elements of `front`, in order, with those from `back` downwards.
  virtual void swap_mirrored(Slice front, std::ptrdiff_t back) = 0;

 protected:
  ~SortKernels() = default;
};

class QuickKernels : public SortKernels {
 public:
  /// Treats `front` and `back` as one slice, and moves to its start what is less than the element at `pivot`,
  /// which lies in neither, and with `ties` also what equals it. Returns how many those are.
  virtual std::ptrdiff_t partition(Slice front, Slice back, std::ptrdiff_t pivot, bool ties) = 0;
  /// Sorts on this thread. No element of `slice` is less than the one before it.
  virtual void sort(Slice slice) = 0;

 protected:
  ~QuickKernels() = default;
};

/// Where a merge sort's elements lie. The buffer has a place for each position of the range.
enum class Side : bool { range, buffer };

constexpr Side opposite(Side side) { return side == Side::range ? Side::buffer : Side::range; }

/// sort() and merge() deliver every element even when the sort has halted.
class MergeKernels : public SortKernels {
 public:
  virtual void allocate(std::ptrdiff_t size) = 0;
  /// Starts the life of the buffer's elements in `slice`, or of none unless it returns true. The values stay
  /// in the range.
  virtual bool construct(Slice slice) = 0;
  virtual void destroy(Slice slice) noexcept = 0;
  virtual bool less_on(Side side, std::ptrdiff_t a, std::ptrdiff_t b) = 0;
  /// Sorts a slice of the range on this thread, leaving it on side `to`.
  virtual void sort(Slice slice, Side to) = 0;
  /// Merges two runs of side `from` to the other side, starting at `out`.
  virtual void merge(Side from, Slice a, Slice b, std::ptrdiff_t out) = 0;

 protected:
  ~MergeKernels() = default;
};

/// How many partitions deep a quicksort of `size` elements may go before it turns to heap_sort().
constexpr int depth_limit(std::ptrdiff_t size) {
  return 2 * static_cast<int>(std::bit_width(static_cast<std::size_t>(size)));
}

/// Sorts `size` elements in place. Slices of `least_leaf` are not worth splitting.
void quick_sort(QuickKernels& kernels, std::ptrdiff_t size, std::ptrdiff_t least_leaf, SortControl& control);

/// The quicksort's way out when its pivots keep failing.
void heap_sort(SortKernels& kernels, Slice slice, SortControl& control);

/// Finishes the sort, and returns true, if the range is already in order or in reverse order.
bool sort_if_monotone(SortKernels& kernels, Slice slice, bool stable, SortControl& control);

/// Sorts `size` elements stably. `plain` ones need neither construct() nor destroy().
void merge_sort(MergeKernels& kernels, std::ptrdiff_t size, bool plain, SortControl& control);

}  // namespace filch::detail::sorting
