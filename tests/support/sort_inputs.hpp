// Seeded inputs for the sorts, and the few element types that their tests share.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/sort.hpp>
#include <filch/parallel/stable_sort.hpp>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "support/helpers.hpp"

namespace test::sorting {

enum class Pattern {
  random,
  few_keys,
  equal,
  sorted,
  reversed,
  reversed_with_ties,
  nearly_sorted,
  nearly_reversed,
  jittered,
  random_tail,
  organ_pipe,
  sawtooth,
  count
};

inline std::vector<Pattern> patterns() {
  std::vector<Pattern> all;
  for (int i = 0; i < static_cast<int>(Pattern::count); ++i) all.push_back(static_cast<Pattern>(i));
  return all;
}

/// A key, and the place where it started.
using Item = std::pair<int, int>;
using Items = std::vector<Item>;

inline Items make_items(Pattern pattern, int size) {
  std::minstd_rand engine{static_cast<unsigned>(size) + 1};
  const auto below = [&](int bound) { return static_cast<int>(engine() % static_cast<unsigned>(bound)); };
  const auto key = [&](int i) {
    using enum Pattern;
    switch (pattern) {
      case random:
        return below(size);
      case few_keys:
        return below(5);
      case equal:
        return 7;
      case reversed:
        return size - i;
      case reversed_with_ties:
        return (size - i) / 3;
      case nearly_sorted:
        return (below(40) == 0 ? below(size) : i) / 2;
      case nearly_reversed:
        return (below(40) == 0 ? below(size) : size - i) / 2;
      case jittered:
        return i + below(8);
      case random_tail:
        return i < size - size / 20 ? i : below(size);
      case organ_pipe:
        return std::min(i, size - i);
      case sawtooth:
        return i % 97;
      default:
        return i;
    }
  };
  Items items;
  for (int i = 0; i < size; ++i) items.emplace_back(key(i), i);
  return items;
}

/// The right answer for a stable sort by key, and a normal form for comparing permutations.
inline Items in_order(Items items) {
  std::sort(items.begin(), items.end());
  return items;
}

using KeyLess = std::function<bool(int, int)>;

/// One of the ways through the sorts.
struct Route {
  bool stable;
  bool boxed;  ///< move-only elements in a deque, not plain ones in a vector

  /// Sorts by key. If that throws, `items` still shows what the range held; a lost element is {-1, -1}.
  void sort(
      Items& items, const KeyLess& less, const filch::LoopOptions& options = {},
      const std::function<void(const std::function<void()>&)>& around = [](const auto& f) { f(); }) const {
    if (!boxed) return around([&] { sort_range(items, less, &Item::first, options); });
    std::deque<std::unique_ptr<Item>> boxes;
    for (const Item& item : items) boxes.push_back(std::make_unique<Item>(item));
    const auto unbox = [&] {
      for (std::size_t i = 0; i < items.size(); ++i) items[i] = boxes[i] ? *boxes[i] : Item{-1, -1};
    };
    try {
      around([&] { sort_range(boxes, less, key_in_box, options); });
    } catch (...) {
      unbox();
      throw;
    }
    unbox();
  }

  [[nodiscard]] bool accepts(const Items& result, const Items& expected) const {
    if (stable) return result == expected;
    return std::ranges::is_sorted(result, {}, &Item::first) && in_order(result) == expected;
  }

 private:
  static int key_in_box(const std::unique_ptr<Item>& box) { return box->first; }

  template <class Range, class Proj>
  void sort_range(Range& range, const KeyLess& less, Proj proj, const filch::LoopOptions& options) const {
    stable ? filch::parallel_stable_sort(range, std::cref(less), proj, options)
           : filch::parallel_sort(range, std::cref(less), proj, options);
  }
};

inline constexpr std::array<Route, 4> routes{{{false, false}, {false, true}, {true, false}, {true, true}}};

/// Small enough that a thousand elements go through every parallel phase.
inline const filch::LoopOptions fine_grain{.grain = 20};

inline void on_threads(int threads, const std::function<void()>& body) {
  CAPTURE(threads);
  filch::ForkJoinPool pool{{.parallelism = threads}};
  pool.invoke(body);
}

inline void on_each_pool(const std::function<void()>& body) {
  for (const int threads : {1, 2, 3, 8}) on_threads(threads, body);
}

inline void for_each_route(const std::function<void(Route)>& body) {
  for (const Route route : routes) {
    CAPTURE(route.stable);
    CAPTURE(route.boxed);
    body(route);
  }
}

}  // namespace test::sorting
