// Partitions numbers with vector instructions. Highway compiles this file once for each instruction set, by
// including it again, and picks among them at run time.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filch/detail/sort/vector.hpp>
#include <filch/detail/unroll.hpp>
#include <limits>

#ifdef FILCH_HIGHWAY
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)  // too narrow to repay their compile time
#define HWY_TARGET_INCLUDE "sort/vector_partition.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace filch::detail::sorting::HWY_NAMESPACE {
namespace simd = hwy::HWY_NAMESPACE;

/// Turns a number's bits into a signed integer that rises in the wanted order.
template <class Signed>
struct Ranking {
  Signed flipped;
  Signed flipped_if_negative;

  explicit Ranking(NumberOrder order) {
    using Limits = std::numeric_limits<Signed>;
    flipped = order.kind == NumberKind::unsigned_integer ? Limits::min() : 0;
    if (order.descending) flipped = ~flipped;
    flipped_if_negative = order.kind == NumberKind::floating ? Limits::max() : 0;
  }

  Signed operator()(const void* number) const {
    Signed bits = 0;
    std::memcpy(&bits, number, sizeof bits);
    return bits ^ flipped ^ (bits < 0 ? flipped_if_negative : 0);
  }
};

constexpr std::size_t most_lanes = 8;

/// For each set of lanes, the order of 32-bit words that moves those lanes to the end. Highway's Compress
/// does the same, but under GCC version 1.0.3 copies its whole table on every call.
template <std::size_t WordsPerLane>
alignas(64) constexpr auto shuffles = [] {
  std::array<std::array<std::int32_t, most_lanes * WordsPerLane>, 1 << most_lanes> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    std::size_t next = 0;
    for (const std::size_t in_set : {0U, 1U}) {
      for (std::size_t word = 0; word < most_lanes * WordsPerLane; ++word) {
        if ((set >> word / WordsPerLane & 1) == in_set) table[set][next++] = static_cast<std::int32_t>(word);
      }
    }
  }
  return table;
}();

/// Moves the numbers ranked above `limit` to the end, and returns how many are not. Each vector is written to
/// both ends at once, into the room made by setting a block of each end aside.
template <class Signed>
std::ptrdiff_t partition_slice(Signed* numbers, std::ptrdiff_t size, Ranking<Signed> rank, Signed limit) {
  constexpr std::ptrdiff_t block = 128;
  const simd::CappedTag<Signed, most_lanes> tag;
  const simd::Repartition<std::int32_t, decltype(tag)> words;
  const auto lanes = static_cast<std::ptrdiff_t>(simd::Lanes(tag));
  const auto flipped = simd::Set(tag, rank.flipped);
  const auto flipped_if_negative = simd::Set(tag, rank.flipped_if_negative);
  const auto limits = simd::Set(tag, limit);

  std::array<Signed, 3 * block> aside;
  const std::ptrdiff_t tail = size < 2 * block ? 0 : block;
  const std::ptrdiff_t head = size < 2 * block ? size : block + size % block;
  std::memcpy(aside.data(), numbers, static_cast<std::size_t>(head) * sizeof(Signed));
  std::memcpy(aside.data() + head, numbers + (size - tail), static_cast<std::size_t>(tail) * sizeof(Signed));

  Slice unread{head, size - tail};
  Slice unwritten{0, size};
  while (unread.size() > 0) {
    // Reading at the end with less room leaves the other at least a block of it.
    const bool from_front = unread.first - unwritten.first < unwritten.last - unread.last;
    std::ptrdiff_t at = from_front ? unread.first : unread.last - lanes;
    const std::ptrdiff_t step = from_front ? lanes : -lanes;
    unread = from_front ? Slice{unread.first + block, unread.last} : Slice{unread.first, unread.last - block};
    FILCH_UNROLL(4)
    for (std::ptrdiff_t done = 0; done < block; done += lanes, at += step) {
      const auto bits = simd::LoadU(tag, numbers + at);
      const auto flips = simd::Xor(flipped, simd::And(simd::BroadcastSignBit(bits), flipped_if_negative));
      const auto above = simd::Gt(simd::Xor(bits, flips), limits);
      std::array<std::uint8_t, 8> mask{};
      simd::StoreMaskBits(tag, above, mask.data());
      const std::ptrdiff_t above_count = std::popcount(mask[0]);
      // Lanes that this vector lacks stay at the very end.
      const auto& shuffle = shuffles<sizeof(Signed) / 4>[static_cast<std::uint8_t>(mask[0] | 0xff << lanes)];
      const auto sorted = simd::BitCast(
          tag,
          simd::TableLookupLanes(simd::BitCast(words, bits), simd::SetTableIndices(words, shuffle.data())));
      simd::StoreU(sorted, tag, numbers + unwritten.first);
      simd::StoreU(sorted, tag, numbers + (unwritten.last - lanes));
      unwritten.first += lanes - above_count;
      unwritten.last -= above_count;
    }
  }
  for (const Signed* number = aside.data(); unwritten.size() > 0; ++number) {
    const bool above = rank(number) > limit;
    std::memcpy(numbers + unwritten.first, number, sizeof(Signed));
    std::memcpy(numbers + (unwritten.last - 1), number, sizeof(Signed));
    unwritten.first += !above;
    unwritten.last -= above;
  }
  return unwritten.first;
}

template <class Signed>
std::ptrdiff_t partition_width(void* range, Slice front, Slice back, std::ptrdiff_t pivot, bool ties,
                               NumberOrder order) {
  auto* const numbers = static_cast<Signed*>(range);
  const Ranking<Signed> rank{order};
  Signed limit = rank(numbers + pivot);
  if (!ties && limit == std::numeric_limits<Signed>::min()) return 0;
  if (!ties) --limit;
  const std::ptrdiff_t in_front = partition_slice(numbers + front.first, front.size(), rank, limit);
  const std::ptrdiff_t behind = partition_slice(numbers + back.first, back.size(), rank, limit);
  const std::ptrdiff_t strays = std::min(front.size() - in_front, behind);
  auto* const high = reinterpret_cast<std::byte*>(numbers + (front.first + in_front));
  auto* const low = reinterpret_cast<std::byte*>(numbers + (back.first + behind - strays));
  std::swap_ranges(high, high + static_cast<std::size_t>(strays) * sizeof(Signed), low);
  return in_front + behind;
}

std::ptrdiff_t partition_numbers(void* range, Slice front, Slice back, std::ptrdiff_t pivot, bool ties,
                                 NumberOrder order) {
  if constexpr (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128) {
    if (order.width == 4) return partition_width<std::int32_t>(range, front, back, pivot, ties, order);
    if (order.width == 8) return partition_width<std::int64_t>(range, front, back, pivot, ties, order);
  }
  return no_vectors;
}

}  // namespace filch::detail::sorting::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace filch::detail::sorting {

HWY_EXPORT(partition_numbers);

std::ptrdiff_t vector_partition(void* range, Slice front, Slice back, std::ptrdiff_t pivot, bool ties,
                                NumberOrder order) {
  return HWY_DYNAMIC_DISPATCH(partition_numbers)(range, front, back, pivot, ties, order);
}

}  // namespace filch::detail::sorting
#endif
#else
std::ptrdiff_t filch::detail::sorting::vector_partition(void* /*range*/, Slice /*front*/, Slice /*back*/,
                                                        std::ptrdiff_t /*pivot*/, bool /*ties*/,
                                                        NumberOrder /*order*/) {
  return no_vectors;
}
#endif
