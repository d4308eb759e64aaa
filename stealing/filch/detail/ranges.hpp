// What the algorithms ask of ranges and callables. It spares their users the compile time of <ranges>.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>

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

/// An iterator through which threads can write different elements at once; std::vector<bool>'s is not one.
template <class Out>
concept ParallelOutput =
    std::random_access_iterator<Out> &&
    (!std::same_as<std::iter_value_t<Out>, bool> || std::is_reference_v<std::iter_reference_t<Out>>);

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

}  // namespace filch::detail
