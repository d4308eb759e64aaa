// The sorts against the standard library, given a proper order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <filch/join.hpp>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "support/sort_inputs.hpp"

namespace test::sorting {
namespace {

void check_sorts(Pattern pattern, int size, const filch::LoopOptions& options = {}) {
  CAPTURE(pattern);
  CAPTURE(size);
  const Items input = make_items(pattern, size);
  const Items expected = in_order(input);
  for_each_route([&](Route route) {
    Items items = input;
    route.sort(items, std::less{}, options);
    CHECK(route.accepts(items, expected));
  });
}

TEST_CASE("sorts agree with the standard library on empty, tiny and odd-sized ranges") {
  for (const Pattern pattern : patterns()) {
    for (int size = 0; size < 35; ++size) check_sorts(pattern, size);
    for (const int size : {63, 64, 65, 129, 511, 513}) check_sorts(pattern, size);
  }
}

TEST_CASE("sorts agree with the standard library on every pattern and pool") {
  on_each_pool([] {
    for (const Pattern pattern : patterns()) check_sorts(pattern, 1237, fine_grain);
    check_sorts(Pattern::random, 101, {.grain = 1});
  });
  on_threads(3, [] {
    for (const Pattern pattern : patterns()) check_sorts(pattern, 9001);
  });
}

TEST_CASE("one element out of place is found wherever it lies") {
  for (const int place : {0, 31, 32, 33, 4514, 4515, 4516, 8998}) {
    for (const bool reversed : {false, true}) {
      Items items = make_items(reversed ? Pattern::reversed : Pattern::sorted, 9000);
      std::iter_swap(items.begin() + place, items.begin() + place + 1);
      routes[0].sort(items, std::less{});
      CHECK(std::ranges::is_sorted(items));
    }
  }
}

TEST_CASE("equal elements end in the same order for every thread count") {
  Items first;
  on_each_pool([&] {
    Items items = make_items(Pattern::few_keys, 9001);
    routes[0].sort(items, std::less{});
    if (first.empty()) first = items;
    CHECK(items == first);
  });
}

template <class T, class Comp>
void check_numbers(Comp comp) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 5> edges{Limits::lowest(), Limits::max(), Limits::infinity(),
                               static_cast<T>(-Limits::infinity()), Limits::denorm_min()};
  std::mt19937_64 engine{1};
  for (const std::size_t size : {0U, 100U, 257U, 70'001U}) {
    // With one edge in two, each of them comes to be a pivot.
    for (const unsigned edge_every : {2U, 50U}) {
      std::vector<T> numbers(size);
      for (T& x : numbers) {
        x = engine() % edge_every == 0 ? edges[engine() % 5]
                                       : static_cast<T>(static_cast<std::int64_t>(engine()));
      }
      std::vector<T> expected = numbers;
      std::sort(expected.begin(), expected.end(), comp);
      filch::parallel_sort(numbers, comp, {.grain = edge_every == 2 ? 700 : 0});
      CHECK(numbers == expected);
    }
  }
}

TEST_CASE("numbers of each width and sign sort in both directions, extremes included") {
  check_numbers<std::int16_t>(std::less<>{});
  check_numbers<std::uint32_t>(std::ranges::greater{});
  check_numbers<std::uint64_t>(std::less<>{});
  check_numbers<float>(std::greater<float>{});
  check_numbers<double>(std::less<>{});
}

TEST_CASE("signed integers sort on every pattern and pool") {
  const auto check = []<class T>(T scale) {
    for (const Pattern pattern : patterns()) {
      CAPTURE(pattern);
      std::vector<T> numbers;
      for (const Item& item : make_items(pattern, 3001)) numbers.push_back((item.first - 2) * scale);
      std::vector<T> expected = numbers;
      std::sort(expected.begin(), expected.end());
      filch::parallel_sort(numbers, std::less<>{}, {.grain = 300});
      CHECK(numbers == expected);
    }
  };
  on_each_pool([&] {
    check(std::int32_t{1} << 16);
    check(-(std::int64_t{1} << 40));
  });
}

TEST_CASE("NaN keys leave a permutation, bit for bit") {
  const auto bits_of = [](const std::vector<double>& numbers) {
    std::vector<std::uint64_t> bits;
    for (const double x : numbers) bits.push_back(std::bit_cast<std::uint64_t>(x));
    std::sort(bits.begin(), bits.end(), std::less<>{});
    return bits;
  };
  std::mt19937_64 engine{2};
  for (const bool stable : {false, true}) {
    for (const unsigned one_in : {2U, 100U}) {
      std::vector<double> numbers(20'000);
      for (double& x : numbers) {
        const std::uint64_t nan = engine() % one_in == 0 ? 0x7ff0'0000'0000'0000 : 0;
        x = engine() % 9 == 0 ? -0.0 : std::bit_cast<double>(engine() | nan);
      }
      const auto before = bits_of(numbers);
      stable ? filch::parallel_stable_sort(numbers) : filch::parallel_sort(numbers);
      CHECK(bits_of(numbers) == before);
    }
  }
}

TEST_CASE("a stable sort keeps the order of 0.0 and -0.0") {
  std::vector<double> numbers;
  for (int i = 0; i < 1000; ++i) numbers.insert(numbers.end(), {0.0, 1.0, -0.0});
  filch::parallel_stable_sort(numbers);
  std::size_t right = 0;
  for (std::size_t i = 0; i < 2000; ++i) right += std::signbit(numbers[i]) == (i % 2 == 1);
  CHECK(right == 2000);
}

/// Strings with shared prefixes of many lengths, duplicates, zero bytes and high bytes.
std::vector<std::string> awkward_strings(int size, const std::string& prefix) {
  std::minstd_rand engine{3};
  std::vector<std::string> strings;
  for (int i = 0; i < size; ++i) {
    std::string text = prefix + std::string(engine() % 3 == 0 ? engine() % 120 : 0, 'a');
    for (auto left = engine() % 10; left > 0; --left) text += std::string_view{"\0a\xff", 3}[engine() % 3];
    strings.push_back(text);
  }
  return strings;
}

TEST_CASE("strings sort as the standard library sorts them") {
  using Named = std::pair<std::string, int>;
  for (const int size : {5, 24, 300, 5003}) {
    for (const char* prefix : {"", "a prefix that every key has/"}) {
      const std::vector<std::string> input = awkward_strings(size, prefix);
      std::vector<std::string> ascending = input;
      std::sort(ascending.begin(), ascending.end());
      std::vector<Named> named;
      for (const std::string& text : input) named.emplace_back(text, static_cast<int>(named.size()));
      std::vector<Named> descending = named;
      std::sort(descending.begin(), descending.end(), [](const Named& a, const Named& b) {
        return std::tie(b.first, a.second) < std::tie(a.first, b.second);
      });
      on_each_pool([&] {
        std::vector<std::string> strings = input;
        filch::parallel_sort(strings);
        CHECK(strings == ascending);
        std::vector<Named> pairs = named;
        filch::parallel_stable_sort(pairs, std::greater<>{}, &Named::first);
        CHECK(pairs == descending);
      });
    }
  }
}

TEST_CASE("sorts take arrays, views and iterators, with or without options") {
  std::uint64_t numbers[] = {6, 5, 4, 3, 2, 1, 0, 9, 8};
  filch::parallel_sort(std::span{numbers}.first(2), {.stop = {}});
  filch::parallel_stable_sort(numbers + 2, numbers + 4);
  filch::parallel_sort(numbers + 4, numbers + 6, std::less<>{});
  filch::parallel_stable_sort(std::span{numbers}.last(3), std::less<>{}, {.grain = 2});
  CHECK(std::ranges::equal(numbers, std::array{5U, 6U, 3U, 4U, 1U, 2U, 0U, 8U, 9U}));
  filch::parallel_sort(numbers);
  CHECK(std::ranges::is_sorted(numbers));
  static_assert(!filch::detail::sorting::SortableRange<std::vector<bool>&, std::less<>, std::identity>);
  static_assert(!filch::detail::sorting::SortableRange<const std::vector<int>&, std::less<>, std::identity>);
}

TEST_CASE("sorts nest inside forks and inside comparators") {
  on_each_pool([] {
    const KeyLess sorting_less = [](int a, int b) {
      if (a != 500) return a < b;
      Items inner = make_items(Pattern::random, 60);
      routes[2].sort(inner, std::less{}, fine_grain);
      return std::ranges::is_sorted(inner) && a < b;
    };
    const Items input = make_items(Pattern::nearly_reversed, 1200);
    Items left = input;
    Items right = input;
    filch::join([&] { routes[0].sort(left, sorting_less, fine_grain); },
                [&] { routes[2].sort(right, sorting_less, fine_grain); });
    CHECK(routes[0].accepts(left, in_order(input)));
    CHECK(right == in_order(input));
  });
}

}  // namespace
}  // namespace test::sorting
