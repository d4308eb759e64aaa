#include <cstddef>
#include <filch/detail/sort/vector.hpp>

#ifdef FILCH_HIGHWAY
#include <hwy/contrib/sort/vqsort.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace filch::detail::sorting {
namespace {

/// Turns floats into signed integers of the same order, and back. Highway's own float sort alters infinities
/// and crashes on NaN.
template <class Signed>
void flip_negatives(void* numbers, std::size_t count) {
  auto* bytes = static_cast<std::byte*>(numbers);
  for (std::size_t i = 0; i < count; ++i, bytes += sizeof(Signed)) {
    Signed bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    bits = static_cast<Signed>(bits < 0 ? bits ^ std::numeric_limits<Signed>::max() : bits);
    std::memcpy(bytes, &bits, sizeof bits);
  }
}

template <class Signed>
bool sort_width(void* numbers, std::size_t count, NumberOrder order) {
  const NumberKind kind = order.kind;
  // Some versions allocate here, and tell of a failure in no other way.
  errno = 0;
  const hwy::Sorter sorter;
  if (errno == ENOMEM) return false;
  const auto sort = [&](auto* keys) {
    order.descending ? sorter(keys, count, hwy::SortDescending{}) : sorter(keys, count, hwy::SortAscending{});
  };
  if (kind == NumberKind::floating) flip_negatives<Signed>(numbers, count);
  if (kind == NumberKind::unsigned_integer) {
    sort(static_cast<std::make_unsigned_t<Signed>*>(numbers));
  } else {
    sort(static_cast<Signed*>(numbers));
  }
  if (kind == NumberKind::floating) flip_negatives<Signed>(numbers, count);
  return true;
}

}  // namespace

bool vector_sort(void* numbers, std::ptrdiff_t count, NumberOrder order) {
  if (count < 256) return false;
  const auto size = static_cast<std::size_t>(count);
  if (order.width == 2) return sort_width<std::int16_t>(numbers, size, order);
  if (order.width == 4) return sort_width<std::int32_t>(numbers, size, order);
  return sort_width<std::int64_t>(numbers, size, order);
}

}  // namespace filch::detail::sorting
#else
bool filch::detail::sorting::vector_sort(void* /*numbers*/, std::ptrdiff_t /*count*/, NumberOrder /*order*/) {
  return false;
}
#endif
