// What the two sorts' kernels share. No loop here or there relies on the comparator to end, and elements
// that are out of the range while it runs go back if it throws.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/driver.hpp>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

namespace filch::detail::sorting {

/// Packed bits are left out because two threads cannot write neighbouring ones.
template <class Range, class Comp, class Proj>
concept SortableRange =
    std::ranges::random_access_range<Range> && std::sortable<std::ranges::iterator_t<Range>, Comp, Proj> &&
    (std::is_reference_v<std::ranges::range_reference_t<Range>> ||
     !std::same_as<std::ranges::range_value_t<Range>, bool>);

/// Elements so cheap to copy that copying them needlessly beats a mispredicted branch.
template <class It, class T = std::iter_value_t<It>>
concept PlainElements = std::same_as<std::iter_reference_t<It>, T&> && sizeof(T) <= 32 &&
                        std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

/// A pointer where possible, so that all contiguous ranges of a type share their kernels.
template <class Range>
auto sort_begin(Range& range) {
  if constexpr (std::ranges::contiguous_range<Range>) {
    return std::ranges::data(range);
  } else {
    return std::ranges::begin(range);
  }
}

/// A comparator and a projection as one predicate on elements.
template <class Comp, class Proj>
struct ElementLess {
  using Comparator = Comp;
  using Projection = Proj;

  Comp& comp;
  Proj& proj;

  template <class A, class B>
  bool operator()(A&& a, B&& b) const {
    return static_cast<bool>(
        std::invoke(comp, std::invoke(proj, std::forward<A>(a)), std::invoke(proj, std::forward<B>(b))));
  }
};

template <class Comp, class Key>
concept Ascending = std::same_as<Comp, std::less<>> || std::same_as<Comp, std::less<Key>> ||
                    std::same_as<Comp, std::ranges::less>;

template <class Comp, class Key>
concept Descending = std::same_as<Comp, std::greater<>> || std::same_as<Comp, std::greater<Key>> ||
                     std::same_as<Comp, std::ranges::greater>;

template <class Comp, class Key>
concept NaturalOrder = Ascending<Comp, Key> || Descending<Comp, Key>;

/// Overwrites a plain element, without the member-by-member assignment that std::pair would do.
template <class T>
void overwrite(T& place, const T& value) {
  std::construct_at(std::addressof(place), value);
}

/// 1 or 0, for choosing by arithmetic: compilers turn a choice between two structs into a branch.
[[gnu::always_inline]] inline std::ptrdiff_t bit_of(bool condition) noexcept {
  std::ptrdiff_t bit = condition ? 1 : 0;
#ifdef __clang__
  asm("" : "+r"(bit));  // Or it sees the choice even so.
#endif
  return bit;
}

/// One step of a sorting network.
struct Exchange {
  std::uint8_t low;
  std::uint8_t high;
};

inline constexpr std::ptrdiff_t max_network = 16;
inline constexpr std::ptrdiff_t max_stable_network = 8;

std::span<const Exchange> sorting_network(std::ptrdiff_t size);
std::span<const Exchange> stable_sorting_network(std::ptrdiff_t size);

template <PlainElements It, class Less>
void run_network(It first, std::span<const Exchange> network, Less less) {
  for (const Exchange step : network) {
    const std::ptrdiff_t low = step.low;
    const std::ptrdiff_t high = step.high;
    const std::ptrdiff_t shift = (high - low) & -sorting::bit_of(less(first[high], first[low]));
    const auto lesser = first[low + shift];
    const auto greater = first[high - shift];
    sorting::overwrite(first[low], lesser);
    sorting::overwrite(first[high], greater);
  }
}

/// A stable insertion sort that gives up, returning false, once the input proves far from sorted.
/// It never gives up on `max_network` elements or fewer.
template <class It, class Less>
bool try_insertion_sort(It first, std::ptrdiff_t size, Less less) {
  std::ptrdiff_t moves_left = 128;
  for (std::ptrdiff_t next = 1; next < size; ++next) {
    if (!less(first[next], first[next - 1])) continue;
    const std::ptrdiff_t limit = std::max<std::ptrdiff_t>(next - (moves_left + 4 * next), 0);
    std::ptrdiff_t place = next - 1;
    while (place > limit && less(first[next], first[place - 1])) --place;
    if (place == limit && limit > 0) return false;
    moves_left -= next - place;
    std::iter_value_t<It> held = std::ranges::iter_move(first + next);
    for (std::ptrdiff_t i = next; i > place; --i) first[i] = std::ranges::iter_move(first + (i - 1));
    first[place] = std::move(held);
  }
  return true;
}

enum class Trend : std::uint8_t { none, rising, falling };

/// Implements the SortKernels part of `Interface`.
template <class Interface, class It, class Less>
class RangeKernels : public Interface {
 public:
  RangeKernels(It first, Less less, SortControl& control) : first_(first), less_(less), control_(control) {}

  bool all_steps(Slice pairs, bool flipped, bool expected) final {
    It a = first_ + (pairs.first + (flipped ? 0 : 1));
    It b = first_ + (pairs.first + (flipped ? 1 : 0));
    for (std::ptrdiff_t left = pairs.size(); left > 0; --left, ++a, ++b) {
      if (less_(*a, *b) != expected) return false;
    }
    return true;
  }

  bool less(std::ptrdiff_t a, std::ptrdiff_t b) final { return less_(first_[a], first_[b]); }

  void swap_mirrored(Slice front, std::ptrdiff_t back) final {
    const It up = first_ + front.first;
    const It down = first_ + back;
    for (std::ptrdiff_t i = 0; i < front.size(); ++i) std::ranges::iter_swap(up + i, down - i);
  }

 protected:
  ~RangeKernels() = default;

  void reverse(Slice slice) { swap_mirrored({slice.first, slice.first + slice.size() / 2}, slice.last - 1); }

  /// Guesses from a few evenly spaced elements whether `slice` is nearly in order, or nearly reversed.
  Trend trend_of(Slice slice) {
    constexpr int steps = 15;
    constexpr int tolerated = 3;
    const std::ptrdiff_t stride = slice.size() / (steps + 1);
    if (stride < 2) return Trend::none;
    int falls = 0;
    It at = first_ + (slice.first + stride / 2);
    for (int step = 0; step < steps; ++step, at += stride) falls += less_(at[stride], *at);
    if (falls <= tolerated) return Trend::rising;
    return falls >= steps - tolerated ? Trend::falling : Trend::none;
  }

  std::ptrdiff_t choose_pivot(Slice slice) {
    return median(slice.first + slice.size() / 2, slice.size() / 3);
  }

  /// The median of three elements `stride` apart, each itself such a median while there is room.
  std::ptrdiff_t median(std::ptrdiff_t middle, std::ptrdiff_t stride) {
    std::ptrdiff_t a = middle - stride;
    std::ptrdiff_t b = middle;
    std::ptrdiff_t c = middle + stride;
    if (stride >= 32) {
      a = median(a, stride / 8);
      b = median(b, stride / 8);
      c = median(c, stride / 8);
    }
    const bool a_below_b = less(a, b);
    const std::ptrdiff_t b_or_c = a_below_b == less(b, c) ? b : c;
    return a_below_b == less(a, c) ? b_or_c : a;
  }

  It first_;
  Less less_;
  SortControl& control_;
};

}  // namespace filch::detail::sorting
