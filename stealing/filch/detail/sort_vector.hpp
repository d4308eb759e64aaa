// The way to Highway's vector sort, which stays out of the headers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort_elements.hpp>
#include <functional>
#include <type_traits>

namespace filch::detail::sorting {

enum class NumberKind : std::uint8_t { unsigned_integer, signed_integer, floating };

/// Sorts `count` numbers of 2, 4 or 8 bytes. Returns false, having done nothing, if the library has no vector
/// sort or too few numbers are given for it to pay.
bool vector_sort(void* numbers, std::ptrdiff_t count, std::size_t width, NumberKind kind, bool descending);

template <class T>
concept VectorNumber = (std::integral<T> && sizeof(T) >= 2 && sizeof(T) <= 8) || std::same_as<T, float> ||
                       std::same_as<T, double>;

/// Whether the elements are their own keys, ordered by < or >.
template <class It, class Less>
concept NaturalElements = std::same_as<typename Less::Projection, std::identity> &&
                          NaturalOrder<typename Less::Comparator, std::iter_value_t<It>>;

template <class It, class Less>
concept VectorSortable =
    std::is_pointer_v<It> && VectorNumber<std::iter_value_t<It>> && NaturalElements<It, Less>;

template <VectorNumber T>
bool vector_sort(T* numbers, std::ptrdiff_t count, bool descending) {
  constexpr NumberKind integer =
      std::is_signed_v<T> ? NumberKind::signed_integer : NumberKind::unsigned_integer;
  return vector_sort(numbers, count, sizeof(T), std::integral<T> ? integer : NumberKind::floating,
                     descending);
}

}  // namespace filch::detail::sorting
