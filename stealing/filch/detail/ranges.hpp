// What the algorithms ask of ranges and callables. It spares their users the compile time of <ranges>.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

namespace filch::detail {

template <class R>
using IteratorOf = decltype(std::ranges::begin(std::declval<R&>()));
template <class R>
using ElementOf = std::iter_reference_t<IteratorOf<R>>;
template <class R>
using ValueOf = std::iter_value_t<IteratorOf<R>>;

template <class R>
concept ForwardRange =
    std::forward_iterator<IteratorOf<R>> && requires(R& range) { std::ranges::end(range); };

template <class R>
concept RandomAccessRange = ForwardRange<R> && std::random_access_iterator<IteratorOf<R>>;

/// Whether threads can write different elements through an Out at once. If not, it fails the build, and the
/// caller skips its body so that this is the only error.
template <class Out>
consteval bool check_output() {
  if constexpr (std::random_access_iterator<Out>) {
    static_assert(
        !std::same_as<std::iter_value_t<Out>, bool> || std::is_reference_v<std::iter_reference_t<Out>>,
        "filch: threads cannot write to a std::vector<bool> at once; use std::vector<char>");
  } else {
    // Not the concept itself, whose failure GCC would explain at length.
    static_assert(
        std::is_void_v<Out>,
        "filch: `out` must be a random-access iterator; size the output first and pass its begin()");
  }
  return std::random_access_iterator<Out>;
}

template <class R>
std::uint64_t length_of(R& range) {
  return static_cast<std::uint64_t>(std::ranges::distance(range));
}

template <class Iterator>
[[gnu::always_inline]] inline Iterator advanced(const Iterator& iterator, std::uint64_t steps) {
  return iterator + static_cast<std::iter_difference_t<Iterator>>(steps);
}

template <class Iterator>
[[gnu::always_inline]] inline decltype(auto) at(const Iterator& iterator, std::uint64_t index) {
  return iterator[static_cast<std::iter_difference_t<Iterator>>(index)];
}

/// Assigns as the standard algorithms do, which convert between numbers without a warning.
template <class Out, class T>
[[gnu::always_inline]] inline void store(const Out& out, std::uint64_t index, T&& value) {
  if constexpr (std::is_arithmetic_v<std::iter_value_t<Out>> && std::is_arithmetic_v<std::decay_t<T>>) {
    at(out, index) = static_cast<std::iter_value_t<Out>>(value);
  } else {
    at(out, index) = std::forward<T>(value);
  }
}

}  // namespace filch::detail
