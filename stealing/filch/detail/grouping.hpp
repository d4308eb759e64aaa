// How reductions and scans group their elements.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <filch/parallel/options.hpp>
#include <type_traits>
#include <utility>

namespace filch::detail {

/// Cheap enough to be copied for every leaf.
template <class T>
concept SmallValue =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> && sizeof(T) <= 256;

/// Putting a From into a T would drop its fraction.
template <class From, class T>
concept Truncates = std::floating_point<std::remove_cvref_t<From>> && std::integral<T>;

/// Consecutive runs of equal size, but for the last, that cover `count` elements.
class Leaves {
 public:
  /// The size is the grain, or else follows from `count` alone: leaves are single elements in a short range,
  /// where each may be dear, and long enough to vectorise in a long one.
  Leaves(std::uint64_t count, Count grain) : count_(count) {
    if (grain != 0) {
      size_ = static_cast<std::uint64_t>(grain.checked("grain", 0));
      leaves_ = count == 0 ? 0 : (count - 1) / size_ + 1;
    } else if (count > 128) {
      const int bits = 64 - std::countl_zero(count);
      const int shift = bits >= 22 ? 12 : bits >= 16 ? bits - 10 : bits / 2 - 2;
      size_ = std::uint64_t{1} << shift;
      leaves_ = ((count - 1) >> shift) + 1;
    }
  }

  [[nodiscard]] std::uint64_t count() const noexcept { return leaves_; }
  [[nodiscard]] std::uint64_t begin(std::uint64_t leaf) const noexcept { return leaf * size_; }
  [[nodiscard]] std::uint64_t end(std::uint64_t leaf) const noexcept {
    return leaf + 1 == leaves_ ? count_ : (leaf + 1) * size_;
  }

 private:
  std::uint64_t count_;
  std::uint64_t size_ = 1;
  std::uint64_t leaves_ = count_;
};

/// `op(left, right)` as a T, for an `op` that may reuse `left`.
template <class T, class Op, class Right>
[[gnu::always_inline]] inline T combined(const Op& op, T&& left, Right&& right) {
  return static_cast<T>(op(std::forward<T>(left), std::forward<Right>(right)));
}

/// Combines `sum` with `element(i)` for each i from `begin` to before `end`.
template <class T, class Element, class Op>
[[gnu::always_inline]] inline T fold(T sum, std::uint64_t begin, std::uint64_t end, const Element& element,
                                     const Op& op) {
  std::uint64_t i = begin;
  // A compiler may not regroup floating point, so one long chain would leave the adders idle.
  if constexpr (std::floating_point<T> && std::is_arithmetic_v<std::remove_cvref_t<decltype(element(i))>>) {
    const auto pair = [&](std::uint64_t first) {
      T left = static_cast<T>(element(first));
      return combined<T>(op, std::move(left), static_cast<T>(element(first + 1)));
    };
    for (; end - i >= 4; i += 4) {
      T left = pair(i);
      sum = combined<T>(op, std::move(sum), combined<T>(op, std::move(left), pair(i + 2)));
    }
  }
  for (; i < end; ++i) sum = combined<T>(op, std::move(sum), element(i));
  return sum;
}

}  // namespace filch::detail
