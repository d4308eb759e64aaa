// A quicksort whose large partitions are themselves parallel. It only ever swaps, so the range is a
// permutation at every moment. Nothing depends on the pool's size, so neither does the result.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/quick.hpp>
#include <functional>
#include <random>

#include "tasks.hpp"

namespace filch::detail::sorting {
namespace {

void swap_elements(SortKernels& kernels, std::ptrdiff_t a, std::ptrdiff_t b) {
  if (a != b) kernels.swap_mirrored({a, a + 1}, b);
}

class ParallelQuickSort {
 public:
  ParallelQuickSort(QuickKernels& kernels, std::ptrdiff_t size, std::ptrdiff_t least_leaf,
                    SortControl& control)
      : kernels_(kernels),
        control_(control),
        leaf_(control.leaf_size(size, least_leaf)),
        least_block_(std::min(leaf_, least_leaf) * 2),
        serial_partition_(std::max(leaf_ * 6, least_block_ * 8)) {}

  void sort(Slice slice, int depth) {
    if (control_.halted()) return;
    if (slice.size() <= leaf_) return kernels_.sort(slice);
    if (depth == 0) return heap_sort(kernels_, slice, control_);
    const std::ptrdiff_t pivot = slice.first;
    swap_elements(kernels_, pivot, choose_pivot(slice));
    // A pivot no greater than the element before the slice is the least key: set all of those aside.
    const bool ties = pivot > 0 && !kernels_.less(pivot - 1, pivot);
    const std::ptrdiff_t rest = partition({pivot + 1, slice.last}, pivot, ties);
    if (ties) return sort({rest, slice.last}, depth - 1);
    swap_elements(kernels_, pivot, rest - 1);
    const std::array<Slice, 2> halves{{{pivot, rest - 1}, {rest, slice.last}}};
    run_both(control_, [&](std::size_t half) { sort(halves[half], depth - 1); });
  }

 private:
  /// The median of a sample, taken irregularly so that a periodic input cannot fool it.
  [[gnu::noinline]] std::ptrdiff_t choose_pivot(Slice slice) {
    std::array<std::ptrdiff_t, 63> sample;
    const auto wanted = static_cast<std::ptrdiff_t>(std::sqrt(static_cast<double>(slice.size())) / 4);
    const std::ptrdiff_t count = std::clamp<std::ptrdiff_t>(wanted | 1, 3, sample.size());
    const std::ptrdiff_t stride = slice.size() / count;
    std::minstd_rand jitter{static_cast<std::minstd_rand::result_type>(slice.first + slice.last)};
    for (std::ptrdiff_t taken = 0; taken < count; ++taken) {
      const std::ptrdiff_t at = slice.first + taken * stride + static_cast<std::ptrdiff_t>(jitter()) % stride;
      const Slice sorted{0, taken};
      const std::ptrdiff_t rank =
          first_where(sorted, [&](std::ptrdiff_t i) { return kernels_.less(at, sample.data()[i]); });
      std::copy_backward(sample.data() + rank, sample.data() + taken, sample.data() + taken + 1);
      sample.data()[rank] = at;
    }
    return sample.data()[count / 2];
  }

  /// Returns where the right part begins. Each block is partitioned together with its mirror image, which
  /// with a good pivot leaves few strays: elements on the wrong side of the overall split. Those are then
  /// swapped.
  [[gnu::noinline]] std::ptrdiff_t partition(Slice slice, std::ptrdiff_t pivot, bool ties) {
    if (slice.size() <= serial_partition_) {
      return slice.first + kernels_.partition(slice, {slice.last, slice.last}, pivot, ties);
    }
    const Blocks blocks{slice, least_block_};
    const std::size_t count = blocks.count();
    std::array<std::ptrdiff_t, Blocks::max_count> splits;
    run_each(control_, 0, (count + 1) / 2, [&](std::size_t block) {
      if (control_.halted()) return;
      const std::size_t mirror = count - 1 - block;
      const Slice front = blocks[block];
      const Slice back = mirror == block ? Slice{front.last, front.last} : blocks[mirror];
      const std::ptrdiff_t lesser = kernels_.partition(front, back, pivot, ties);
      splits[mirror] = back.first + std::max<std::ptrdiff_t>(lesser - front.size(), 0);
      splits[block] = front.first + std::min(lesser, front.size());
    });
    if (control_.halted()) return slice.first;
    std::ptrdiff_t split = slice.first;
    for (std::size_t block = 0; block < count; ++block) split += splits[block] - blocks[block].first;

    // The k-th stray from the front meets the k-th from the back.
    std::array<std::ptrdiff_t, Blocks::max_count + 1> in_front{};  // left-hand strays before each block
    std::array<std::ptrdiff_t, Blocks::max_count + 1> behind{};    // right-hand strays from each block on
    for (std::size_t up = 0, down = count - 1; up < count; ++up, --down) {
      in_front[up + 1] =
          in_front[up] + std::max<std::ptrdiff_t>(std::min(blocks[up].last, split) - splits[up], 0);
      behind[down] =
          behind[down + 1] + std::max<std::ptrdiff_t>(splits[down] - std::max(blocks[down].first, split), 0);
    }
    blocks.for_each(control_, [&](std::size_t block) {
      std::size_t partner = count - 1;
      for (std::ptrdiff_t k = in_front[block]; k < in_front[block + 1];) {
        while (behind[partner] <= k) --partner;
        const std::ptrdiff_t length = std::min(in_front[block + 1], behind[partner]) - k;
        const std::ptrdiff_t front = splits[block] + (k - in_front[block]);
        kernels_.swap_mirrored({front, front + length}, splits[partner] - 1 - (k - behind[partner + 1]));
        k += length;
      }
    });
    return split;
  }

  QuickKernels& kernels_;
  SortControl& control_;
  std::ptrdiff_t leaf_;
  std::ptrdiff_t least_block_;
  std::ptrdiff_t serial_partition_;  // up to here, the other slices keep the threads busy
};

}  // namespace

void quick_sort(QuickKernels& kernels, std::ptrdiff_t size, std::ptrdiff_t least_leaf, SortControl& control) {
  if (size <= 0) return;
  control.attempt([&] {
    if (sort_if_monotone(kernels, {0, size}, false, control)) return;
    ParallelQuickSort{kernels, size, least_leaf, control}.sort({0, size}, depth_limit(size));
  });
}

void heap_sort(SortKernels& kernels, Slice slice, SortControl& control) {
  const std::ptrdiff_t root = slice.first;
  const auto sift_down = [&](std::ptrdiff_t node, std::ptrdiff_t size) {
    for (std::ptrdiff_t child = 2 * node + 1; child < size; node = child, child = 2 * node + 1) {
      if (child + 1 < size && kernels.less(root + child, root + child + 1)) ++child;
      if (!kernels.less(root + node, root + child)) return;
      swap_elements(kernels, root + node, root + child);
    }
  };
  for (std::ptrdiff_t node = slice.size() / 2 - 1; node >= 0 && !control.halted(); --node) {
    sift_down(node, slice.size());
  }
  for (std::ptrdiff_t size = slice.size() - 1; size > 0 && !control.halted(); --size) {
    swap_elements(kernels, root, root + size);
    sift_down(0, size);
  }
}

}  // namespace filch::detail::sorting
