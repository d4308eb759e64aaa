// How reductions and scans group their elements.
#pragma once

#include <concepts>
#include <cstdint>
#include <filch/parallel/options.hpp>
#include <functional>
#include <type_traits>
#include <utility>

namespace filch {

/// Makes one T of two.
template <class F, class T>
concept Combiner =
    std::invocable<const F&, T, T> && std::convertible_to<std::invoke_result_t<const F&, T, T>, T>;

namespace detail {

/// Cheap enough to be copied for every leaf.
template <class T>
concept SmallValue =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T> && sizeof(T) <= 256;

template <class Op, class T>
concept Addition = std::same_as<Op, std::plus<>> || std::same_as<Op, std::plus<T>>;

/// The grouping cannot show in the result.
template <class T, class Op>
concept ExactSum = std::integral<T> && Addition<Op, T>;

/// Putting a From into a T would drop its fraction.
template <class From, class T>
concept Truncates = std::floating_point<std::remove_cvref_t<From>> && std::integral<T>;

/// Consecutive runs of equal size, but for the last, that cover `count` elements.
class Leaves {
 public:
  /// The size of a reduction's leaves in a range of a few thousand elements.
  static constexpr std::uint64_t short_size = 8;

  /// For a reduction. The size is the grain, or else follows from `count` alone: leaves are single elements
  /// in a short range, where each may be dear, and long enough to vectorise in a long one.
  static Leaves of_tree(std::uint64_t count, Count grain);

  /// For a scan, which passes from leaf to leaf serially: there are never many more leaves than a leaf has
  /// elements, and a leaf stays in the cache for a second pass.
  static Leaves of_chain(std::uint64_t count, Count grain);

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] std::uint64_t count() const noexcept { return leaves_; }
  [[nodiscard]] std::uint64_t begin(std::uint64_t leaf) const noexcept { return leaf * size_; }
  [[nodiscard]] std::uint64_t end(std::uint64_t leaf) const noexcept {
    return leaf + 1 == leaves_ ? count_ : (leaf + 1) * size_;
  }

 private:
  Leaves(std::uint64_t count, std::uint64_t size) noexcept
      : count_(count), size_(size), leaves_(count == 0 ? 0 : (count - 1) / size + 1) {}

  std::uint64_t count_;
  std::uint64_t size_;
  std::uint64_t leaves_;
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
  std::uint64_t left = end - begin;
  // A compiler may not regroup floating point, so one long chain would leave the adders idle.
  if constexpr (std::floating_point<T> && std::is_arithmetic_v<std::remove_cvref_t<decltype(element(i))>>) {
    const auto pair = [&](std::uint64_t first) {
      T value = static_cast<T>(element(first));
      return combined<T>(op, std::move(value), static_cast<T>(element(first + 1)));
    };
    for (std::uint64_t fours = left / 4; fours != 0; --fours, i += 4) {
      T front = pair(i);
      sum = combined<T>(op, std::move(sum), combined<T>(op, std::move(front), pair(i + 2)));
    }
    left %= 4;
  }
  for (; left != 0; --left, ++i) sum = combined<T>(op, std::move(sum), element(i));
  return sum;
}

}  // namespace detail
}  // namespace filch
