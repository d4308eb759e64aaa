// The sorts under hostile inputs, broken comparators, stop requests and lack of memory.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <new>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "support/allocations.hpp"
#include "support/sort_inputs.hpp"

namespace test::sorting {
namespace {

/// Counts comparisons, and calls `event` at the given one.
struct Tripwire {
  long at = 0;
  std::function<void()> event{};
  std::atomic<long> calls{0};

  KeyLess less() {
    return [this](int a, int b) {
      if (calls.fetch_add(1, std::memory_order_relaxed) + 1 == at) event();
      return a < b;
    };
  }
};

long comparisons(Route route, Items items, const filch::LoopOptions& options = {}) {
  Tripwire counter;
  route.sort(items, counter.less(), options);
  return counter.calls;
}

TEST_CASE("an adversary that invents the input as it is compared cannot make a sort quadratic") {
  // McIlroy's "A Killer Adversary for Quicksort": a key gets its value only when it must, and then the lowest
  // left.
  static constexpr int size = 8192;
  on_threads(1, [] {
    for_each_route([](Route route) {
      for (const filch::LoopOptions& options : {filch::LoopOptions{}, filch::LoopOptions{.grain = size}}) {
        std::vector<int> values(size, size);
        const auto value = [&](int key) -> int& { return values[static_cast<std::size_t>(key)]; };
        int next = 0;
        // Some disorder at the start gets it past the checks for sorted input.
        for (int key = 0; key < 64; ++key) value(key * 37 % 64) = next++;
        int candidate = 0;
        long calls = 0;
        std::mutex mutex;
        Items items = make_items(Pattern::sorted, size);
        route.sort(
            items,
            [&](int a, int b) {
              const std::scoped_lock lock(mutex);
              ++calls;
              if (value(a) == size && value(b) == size) value(a == candidate ? a : b) = next++;
              if (value(a) == size || value(b) == size) candidate = value(a) == size ? a : b;
              return value(a) < value(b);
            },
            options);
        CHECK(calls < 6 * 13 * size);
        CHECK(std::ranges::is_sorted(items, {}, [&](Item item) { return value(item.first); }));
      }
    });
  });
}

TEST_CASE("sorted, reversed and few-key inputs take few comparisons") {
  static constexpr int size = 8192;
  for_each_route([](Route route) {
    for (const Pattern pattern : {Pattern::sorted, Pattern::reversed, Pattern::equal}) {
      CHECK(comparisons(route, make_items(pattern, size)) <= size);
    }
    const long usual = comparisons(route, make_items(Pattern::random, size));
    CHECK(comparisons(route, make_items(Pattern::few_keys, size)) < usual * 3 / 4);
    CHECK(comparisons(route, make_items(Pattern::nearly_sorted, size)) < usual * 3 / 4);
  });
}

TEST_CASE("neither the first partition nor the last merge is left to one thread") {
  static constexpr int size = 20'000;
  const Items input = make_items(Pattern::random, size);
  on_threads(2, [&] {
    for_each_route([&](Route route) {
      // One comparison of that phase waits for others of it, which a serial phase would never make.
      Tripwire wire{route.stable ? comparisons(route, input) - size * 7 / 8 : size / 8};
      wire.event = [&] { spin_until([&] { return wire.calls > wire.at + 100; }); };
      Items items = input;
      route.sort(items, wire.less());
      CHECK(route.accepts(items, in_order(input)));
    });
  });
}

TEST_CASE("an inconsistent comparator leaves a permutation, in n log n comparisons") {
  static constexpr int size = 1500;
  const Items input = make_items(Pattern::random, size);
  const Items expected = in_order(input);
  const std::vector<std::function<bool(int, int, std::uint64_t)>> liars{
      [](int, int, std::uint64_t noise) { return noise % 2 == 0; },
      [](int, int, std::uint64_t noise) { return noise % 16 == 0; },
      [](int, int, std::uint64_t noise) { return noise % 16 != 0; },
      [](int a, int b, std::uint64_t) { return a % 3 <= b % 3; },
      [](int a, int b, std::uint64_t) { return (a + 1) % 3 == b % 3; },
      [](int a, int b, std::uint64_t) { return a > 20 || a < b; },
      [](int a, int b, std::uint64_t) { return b > 20 || a > b; }};
  on_threads(3, [&] {
    for_each_route([&](Route route) {
      for (const auto& liar : liars) {
        for (const filch::LoopOptions& options : {fine_grain, filch::LoopOptions{.grain = size}}) {
          std::atomic<std::uint64_t> calls{0};
          Items items = input;
          route.sort(
              items,
              [&](int a, int b) {
                const std::uint64_t call = calls.fetch_add(1, std::memory_order_relaxed);
                return liar(a, b, call * call * 0x9e37'79b9'7f4a'7c15 >> 40);
              },
              options);
          CHECK(in_order(items) == expected);
          CHECK(calls < 8 * 11 * size);
        }
      }
    });
  });
}

TEST_CASE("a comparator's exception comes out, and leaves a permutation") {
  on_threads(3, [] {
    for_each_route([](Route route) {
      for (const Pattern pattern : {Pattern::random, Pattern::nearly_sorted}) {
        for (const filch::LoopOptions& options : {fine_grain, filch::LoopOptions{}}) {
          const Items input = make_items(pattern, 400);
          const Items expected = in_order(input);
          const long total = comparisons(route, input, options);
          for (long at = total; at > 0; at -= total / 29) {
            Tripwire wire{at, [] { throw std::runtime_error("no order"); }};
            Items items = input;
            CHECK(message_of([&] { route.sort(items, wire.less(), options); }) == "no order");
            CHECK(in_order(items) == expected);
          }
        }
      }
    });
  });
}

TEST_CASE("a stop request ends a sort early with Cancelled, and leaves a permutation") {
  const Items input = make_items(Pattern::random, 4000);
  const Items expected = in_order(input);
  on_each_pool([&] {
    for_each_route([&](Route route) {
      for (const long at : {0, 1, 5000, 25'000}) {
        std::stop_source source;
        if (at == 0) source.request_stop();
        std::atomic<long> late{0};
        Tripwire wire{at, [&] { source.request_stop(); }};
        const KeyLess less = [&, counted = wire.less()](int a, int b) {
          if (source.stop_requested()) late.fetch_add(1, std::memory_order_relaxed);
          return counted(a, b);
        };
        Items items = input;
        CHECK_THROWS_AS(route.sort(items, less, {.grain = 20, .stop = source.get_token()}), filch::Cancelled);
        CHECK(late < 2000);
        CHECK(in_order(items) == expected);
      }
    });
  });
}

TEST_CASE("a sort's real failure wins over a stop request") {
  for_each_route([](Route route) {
    std::stop_source source;
    Tripwire wire{900, [&] {
                    source.request_stop();
                    throw std::runtime_error("real");
                  }};
    Items items = make_items(Pattern::random, 2000);
    CHECK(message_of([&] { route.sort(items, wire.less(), {.stop = source.get_token()}); }) == "real");
  });
}

TEST_CASE("a sort refuses a negative grain by name") {
  for_each_route([](Route route) {
    Items items = make_items(Pattern::sorted, 3);
    CHECK_THROWS_WITH_AS(route.sort(items, std::less{}, {.grain = -1}), doctest::Contains("grain = -1"),
                         std::invalid_argument);
  });
}

/// Calls `sort` with its `n`th allocation failing. Returns whether it got that far.
bool starve(int n, bool& threw, const std::function<void()>& sort) {
  const FailingAllocation failure{n};
  try {
    sort();
  } catch (const std::bad_alloc&) {
    threw = true;
  }
  return failure.struck();
}

TEST_CASE("failure to allocate loses no element") {
  const Items input = make_items(Pattern::nearly_sorted, 3000);
  const Items expected = in_order(input);
  for_each_route([&](Route route) {
    int n = 0;
    for (bool struck = true; struck;) {
      on_threads(2, [&] {
        bool threw = false;
        Items items = input;
        route.sort(items, std::less{}, {}, [&](const auto& sort) { struck = starve(++n, threw, sort); });
        CHECK((threw ? in_order(items) == expected : route.accepts(items, expected)));
      });
    }
    CHECK(n > 1);
  });
}

std::vector<std::string> numerals(int size) {
  std::vector<std::string> strings;
  for (const Item& item : make_items(Pattern::random, size)) strings.push_back(std::to_string(item.first));
  return strings;
}

TEST_CASE("strings sort in place when there is no memory to spare") {
  for (const int n : {1, 2}) {
    std::vector<std::string> strings = numerals(400);
    std::vector<std::string> expected = strings;
    std::sort(expected.begin(), expected.end());
    bool threw = false;
    CHECK(starve(n, threw, [&] { filch::parallel_sort(strings); }));
    CHECK(!threw);
    CHECK(strings == expected);
  }
}

TEST_CASE("a projection to strings that throws leaves a permutation") {
  const std::vector<std::string> input = numerals(3000);
  for (const int at : {1, 1000, 3000}) {
    std::vector<std::string> strings = input;
    std::atomic<int> calls{0};
    const auto key = [&](const std::string& text) -> std::string_view {
      if (++calls == at) throw std::runtime_error("no key");
      return text;
    };
    CHECK(message_of([&] { filch::parallel_sort(strings, {}, key); }) == "no key");
    CHECK(strings == input);
  }
}

/// An element from before move semantics, whose copies can fail.
struct Fragile {
  static inline std::atomic<long> alive{0};
  static inline std::atomic<long> copies_left{0};
  int key;

  explicit Fragile(int value) : key(value) { ++alive; }
  Fragile(const Fragile& other) : key(other.spend()) { ++alive; }
  Fragile& operator=(const Fragile& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    key = other.spend();
    return *this;
  }
  ~Fragile() { --alive; }
  bool operator<(const Fragile& other) const { return key < other.key; }

  [[nodiscard]] int spend() const {
    if (--copies_left == 0) throw std::runtime_error("no copy");
    return key;
  }
};

TEST_CASE("a move that throws comes out, and every object made is destroyed") {
  for (const bool stable : {false, true}) {
    for (const long at : {1, 2, 3000, 8000, 9005, 20'000}) {
      Fragile::copies_left = 0;
      std::vector<Fragile> elements;
      for (const Item& item : make_items(Pattern::random, 9000)) elements.emplace_back(item.first);
      Fragile::copies_left = at;
      CHECK(message_of([&] {
              stable ? filch::parallel_stable_sort(elements) : filch::parallel_sort(elements);
            }) == "no copy");
      CHECK(Fragile::alive == 9000);
    }
  }
}

}  // namespace
}  // namespace test::sorting
