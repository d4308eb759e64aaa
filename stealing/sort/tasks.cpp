#include "tasks.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace filch::detail::sorting {

std::ptrdiff_t SortControl::leaf_size(std::ptrdiff_t size, std::ptrdiff_t least) const {
  constexpr std::ptrdiff_t most = 65'536;  // bounds the wait after a stop request
  if (grain_ == 0) return std::clamp(size / 384, least, most);
  return std::max<std::ptrdiff_t>(std::min(grain_, size), 4);
}

bool sort_if_monotone(SortKernels& kernels, Slice slice, bool stable, SortControl& control) {
  constexpr std::ptrdiff_t least_block = 4096;
  if (slice.size() < 2) return true;
  const bool falling = kernels.less(slice.last - 1, slice.first);
  // Reversing would swap equal neighbours, so a stable sort needs every step to fall.
  const auto holds = [&](Slice pairs) {
    return kernels.all_steps(pairs, falling && !stable, falling && stable);
  };

  // Most inputs show their disorder at once, before anything is forked.
  const std::ptrdiff_t head = std::min(slice.last - 1, slice.first + 32);
  if (!holds({slice.first, head})) return false;
  const Blocks pairs{{head, slice.last - 1}, least_block};
  std::atomic<bool> monotone{true};  // relaxed: read for good only after the join
  pairs.for_each(control, [&](std::size_t block) {
    if (!monotone.load(std::memory_order_relaxed) || control.halted()) return;
    if (!holds(pairs[block])) monotone.store(false, std::memory_order_relaxed);
  });
  if (!monotone.load(std::memory_order_relaxed)) return false;

  if (falling) {
    const Blocks front{{slice.first, slice.first + slice.size() / 2}, least_block};
    front.for_each(control, [&](std::size_t block) {
      if (!control.halted())
        kernels.swap_mirrored(front[block], slice.last - 1 - (front[block].first - slice.first));
    });
  }
  return true;
}

}  // namespace filch::detail::sorting
