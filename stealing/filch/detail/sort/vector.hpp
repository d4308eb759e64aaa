// The way to the routines built on Highway, which stays out of the headers.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/elements.hpp>
#include <functional>
#include <type_traits>

namespace filch::detail::sorting {

enum class NumberKind : std::uint8_t { unsigned_integer, signed_integer, floating };

struct NumberOrder {
  std::uint8_t width;  // 2, 4 or 8 bytes
  NumberKind kind;
  bool descending;
};

/// Returns false, having done nothing, if the library has no vector sort or the numbers are too few for it.
bool vector_sort(void* numbers, std::ptrdiff_t count, NumberOrder order);

inline constexpr std::ptrdiff_t no_vectors = -1;

/// As QuickKernels::partition(), or returns `no_vectors` and does nothing. It destroys any existing order.
std::ptrdiff_t vector_partition(void* range, Slice front, Slice back, std::ptrdiff_t pivot, bool ties,
                                NumberOrder order);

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

template <VectorNumber T, class Comp>
constexpr NumberOrder number_order() {
  constexpr NumberKind integer =
      std::is_signed_v<T> ? NumberKind::signed_integer : NumberKind::unsigned_integer;
  return {sizeof(T), std::integral<T> ? integer : NumberKind::floating, Descending<Comp, T>};
}

}  // namespace filch::detail::sorting
