// Scans by addition, on arrays of numbers.
#pragma once

#include <concepts>
#include <filch/detail/loop.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/unroll.hpp>

namespace filch::detail {

template <class Iterator, class T>
concept PointsIntoArrayOf =
    std::contiguous_iterator<Iterator> &&
    std::same_as<std::remove_const_t<std::remove_reference_t<std::iter_reference_t<Iterator>>>, T>;

template <class T, class In, class Out>
concept ArraysOfLanes = PointsIntoArrayOf<In, T> && PointsIntoArrayOf<Out, T> && std::is_arithmetic_v<T> &&
                        (sizeof(T) == 4 || sizeof(T) == 8);

/// Writes the running sums of `sum` and `4 * fours` numbers, each added to `*prefix` if there is one, and
/// returns the last without it. For `float`, `double`, `std::uint32_t` and `std::uint64_t`.
template <bool is_inclusive, class Lane>
Lane write_sums_by_fours(const void* in, void* out, std::uint64_t fours, Lane sum,
                         const Lane* prefix) noexcept;

/// Writes the sums of `sum` and the `elements`, and returns the last. Among integers no grouping can show.
template <bool is_inclusive, class In, class Out, std::integral T>
T write_running_sums(In in, Out out, Chunk elements, T sum) {
  std::uint64_t i = elements.begin;
  if constexpr (ArraysOfLanes<T, In, Out>) {
    using Lane = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const std::uint64_t fours = (elements.end - i) / 4;
    sum = static_cast<T>(write_sums_by_fours<is_inclusive, Lane>(
        std::to_address(in) + i, std::to_address(out) + i, fours, static_cast<Lane>(sum), nullptr));
    i += 4 * fours;
  }
  FILCH_UNROLL(4)
  for (; i < elements.end; ++i) {
    const auto next = static_cast<T>(sum + static_cast<T>(at(in, i)));
    store(out, i, is_inclusive ? next : sum);
    sum = next;
  }
  return sum;
}

}  // namespace filch::detail
