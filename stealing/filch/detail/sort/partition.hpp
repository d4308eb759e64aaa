// Two branch-free partitions. Each asks `goes_left` once about every element, and returns how many did.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/elements.hpp>
#include <filch/detail/unroll.hpp>
#include <iterator>
#include <type_traits>

namespace filch::detail::sorting {

/// Swaps every element with the first one of the right part, wherever it belongs. The faster for short
/// slices of plain elements in no order.
template <PlainElements It, class Predicate>
std::ptrdiff_t sweep_partition(It first, std::ptrdiff_t size, Predicate goes_left) {
  std::ptrdiff_t split = 0;
  FILCH_UNROLL(4)
  for (std::ptrdiff_t i = 0; i < size; ++i) {
    const bool left = goes_left(first[i]);
    const auto element = first[i];
    const auto displaced = first[split];
    sorting::overwrite(first[i], displaced);
    sorting::overwrite(first[split], element);
    split += left;
  }
  return split;
}

/// Sets bit i, for each i below `count`, if `test(i)`. `count` is at most 64.
template <bool Unrolled, class Test>
[[gnu::always_inline]] inline std::uint64_t bits_where(std::ptrdiff_t count, Test test) {
  std::uint64_t bits = 0;
  std::ptrdiff_t i = 0;
  if constexpr (Unrolled) {
    // Adding and rotating takes two instructions, and the groups' chains overlap.
    for (; i + 8 <= count; i += 8) {
      std::uint64_t group = 0;
      FILCH_UNROLL(8)
      for (std::ptrdiff_t j = 0; j < 8; ++j) group = std::rotr(group + test(i + j), 1);
      bits = bits >> 8 | group;
    }
  }
  for (; i < count; ++i) bits = std::rotr(bits + test(i), 1);
  return std::rotl(bits, static_cast<int>(count));
}

/// Partitions `front` and `back` as if they were one slice. Works inwards from both ends, noting a block's
/// strays as bits and swapping only those, so existing order survives.
template <class It, class Predicate>
std::ptrdiff_t block_partition(It range, Slice front, Slice back, Predicate goes_left) {
  constexpr std::ptrdiff_t block = 64;
  constexpr bool unrolled = PlainElements<It> && std::is_pointer_v<It>;
  const std::ptrdiff_t seam = front.size();
  const auto at = [&](std::ptrdiff_t i) {
    return range + (i < seam ? front.first + i : back.first + (i - seam));
  };
  Slice unseen{0, seam + back.size()};
  std::ptrdiff_t left = 0;   // bit i of left_strays stands for left + i
  std::ptrdiff_t right = 0;  // bit i of right_strays stands for right - i
  std::uint64_t left_strays = 0;
  std::uint64_t right_strays = 0;
  while (unseen.size() > 0) {
    if (left_strays == 0) {
      left = unseen.first;
      const std::ptrdiff_t share = right_strays == 0 ? unseen.size() / 2 : unseen.size();
      const std::ptrdiff_t count = std::min(share, left < seam ? std::min(block, seam - left) : block);
      left_strays =
          bits_where<unrolled>(count, [&, up = at(left)](std::ptrdiff_t i) { return goes_left(up[i]); });
      if (count > 0) left_strays ^= ~std::uint64_t{0} >> (block - count);
      unseen.first += count;
    }
    if (right_strays == 0) {
      right = unseen.last - 1;
      const std::ptrdiff_t count =
          std::min(unseen.size(), right >= seam ? std::min(block, right + 1 - seam) : block);
      right_strays = bits_where<unrolled>(
          count, [&, down = at(right)](std::ptrdiff_t i) { return goes_left(down[-i]); });
      unseen.last -= count;
    }
    const It up = at(left);
    const It down = at(right);
    for (; left_strays != 0 && right_strays != 0;
         left_strays &= left_strays - 1, right_strays &= right_strays - 1) {
      std::ranges::iter_swap(up + std::countr_zero(left_strays), down - std::countr_zero(right_strays));
    }
  }
  // One side may have strays left. They go to its inner edge, innermost first, and the split moves past them.
  std::ptrdiff_t split = unseen.first;
  for (std::uint64_t strays = left_strays | right_strays; strays != 0;) {
    const int bit = 63 - std::countl_zero(strays);
    strays ^= std::uint64_t{1} << bit;
    const std::ptrdiff_t stray = left_strays != 0 ? left + bit : right - bit;
    const std::ptrdiff_t edge = left_strays != 0 ? --split : split++;
    if (stray != edge) std::ranges::iter_swap(at(stray), at(edge));
  }
  return split;
}

}  // namespace filch::detail::sorting
