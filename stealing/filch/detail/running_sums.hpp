// A scan of integers by addition, where the grouping cannot show and one pass will do.
#pragma once

#include <concepts>
#include <cstring>
#include <filch/detail/loop.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/unroll.hpp>

namespace filch::detail {

template <class Iterator, class T>
concept PointsIntoArrayOf =
    std::contiguous_iterator<Iterator> &&
    std::same_as<std::remove_const_t<std::remove_reference_t<std::iter_reference_t<Iterator>>>, T>;

/// Takes as many of `elements` as fill whole vectors, and returns the sum so far.
template <bool is_inclusive, class T>
T write_running_sums_by_vector(const T* in, T* out, Chunk& elements, T sum) {
  using Lane = std::make_unsigned_t<T>;
  using Vector [[gnu::vector_size(16)]] = Lane;
  constexpr std::uint64_t lanes = sizeof(Vector) / sizeof(T);
  const Vector zero{};
  Vector carried = zero + static_cast<Lane>(sum);
  std::uint64_t i = elements.begin;
  FILCH_UNROLL(4)
  for (std::uint64_t left = (elements.end - i) / lanes; left != 0; --left, i += lanes) {
    Vector values;
    std::memcpy(&values, in + i, sizeof values);
    Vector sums = values;
    Vector total;
    if constexpr (lanes == 2) {
      sums += __builtin_shufflevector(zero, sums, 1, 2);
      total = __builtin_shufflevector(sums, sums, 1, 1);
    } else {
      sums += __builtin_shufflevector(zero, sums, 3, 4, 5, 6);
      sums += __builtin_shufflevector(zero, sums, 2, 3, 4, 5);
      total = __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
    }
    sums += is_inclusive ? carried : carried - values;
    carried += total;
    std::memcpy(out + i, &sums, sizeof sums);
  }
  elements.begin = i;
  return static_cast<T>(carried[0]);
}

/// Writes the sums of `sum` and the `elements`, and returns the last.
template <bool is_inclusive, class In, class Out, std::integral T>
T write_running_sums(In in, Out out, Chunk elements, T sum) {
  if constexpr (PointsIntoArrayOf<In, T> && PointsIntoArrayOf<Out, T> && (sizeof(T) == 4 || sizeof(T) == 8))
    sum =
        write_running_sums_by_vector<is_inclusive>(std::to_address(in), std::to_address(out), elements, sum);
  FILCH_UNROLL(4)
  for (std::uint64_t i = elements.begin; i < elements.end; ++i) {
    const auto next = static_cast<T>(sum + static_cast<T>(at(in, i)));
    store(out, i, is_inclusive ? next : sum);
    sum = next;
  }
  return sum;
}

}  // namespace filch::detail
