// The order in which timers start, and a quick way to put many in that order.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <span>
#include <utility>

namespace filch::detail {

/// A place in line: the earliest `due` goes first, and the lowest `ticket` among equals.
struct Turn {
  std::chrono::nanoseconds due;  ///< Not negative.
  std::uint64_t ticket;

  /// Has no branch, because a heap's comparisons are unpredictable.
  friend bool operator<(const Turn& a, const Turn& b) noexcept {
    return static_cast<std::uint64_t>(a.due.count()) <
           static_cast<std::uint64_t>(b.due.count()) + (a.ticket < b.ticket ? 1U : 0U);
  }
};

/// Sorts entries by their `turn`, in place. It deals them into piles by `due`, and compares only within
/// small piles. Each level of recursion uses up to eight bits of a deadline.
template <class Entry>
void sort_by_turn(std::span<Entry> entries) noexcept {
  constexpr std::size_t small = 12;
  constexpr unsigned most_bits = 8;
  const auto by_comparison = [&] { std::ranges::sort(entries, std::less(), &Entry::turn); };
  if (entries.empty()) return;
  auto first = std::chrono::nanoseconds::max();
  auto last = std::chrono::nanoseconds::min();
  for (const Entry& entry : entries) {
    first = std::min(first, entry.turn.due);
    last = std::max(last, entry.turn.due);
  }
  if (first == last) return by_comparison();

  const auto span_bits =
      static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>((last - first).count())));
  const unsigned shift =
      span_bits - std::min({span_bits, most_bits, static_cast<unsigned>(std::bit_width(entries.size()))});
  const auto pile_of = [&](const Entry& entry) {
    return static_cast<std::size_t>((entry.turn.due - first).count()) >> shift;
  };
  const std::size_t piles = (static_cast<std::size_t>((last - first).count()) >> shift) + 1;
  std::array<std::size_t, 1U << most_bits> ends{};
  std::array<std::size_t, 1U << most_bits> next{};
  for (const Entry& entry : entries) ++ends[pile_of(entry)];
  for (std::size_t pile = 1; pile < piles; ++pile) ends[pile] += next[pile] = ends[pile - 1];

  // Every swap puts one entry into its pile, and does not wait for the swap before it.
  for (bool is_dealt = false; !std::exchange(is_dealt, true);) {
    for (std::size_t pile = 0; pile < piles; ++pile) {
      for (std::size_t i = next[pile]; i < ends[pile]; ++i) {
        Entry* place = &entries[next[pile_of(entries[i])]++];
        __builtin_prefetch(place + 4, 1);
        std::swap(entries[i], *place);
      }
      is_dealt = is_dealt && next[pile] == ends[pile];
    }
  }
  for (std::size_t pile = 0, begin = 0; pile < piles; begin = ends[pile++]) {
    if (ends[pile] - begin > small) sort_by_turn(entries.subspan(begin, ends[pile] - begin));
  }
  // One pass finishes all of the small piles.
  for (std::size_t i = 1; i < entries.size(); ++i) {
    if (!(entries[i].turn < entries[i - 1].turn)) continue;
    const Entry entry = entries[i];
    std::size_t place = i;
    for (; place != 0 && entry.turn < entries[place - 1].turn; --place) entries[place] = entries[place - 1];
    entries[place] = entry;
  }
}

}  // namespace filch::detail
