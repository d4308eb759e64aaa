#include <algorithm>
#include <latch>
#include <memory>
#include <numeric>
#include <optional>

#include "support/algorithms.hpp"

namespace pipeline_test {

namespace stage = filch::stage;

auto count_to(int end) {
  return [next = 0, end]() mutable { return next < end ? std::optional(next++) : std::nullopt; };
}

/// Lets other items overtake some.
void dawdle(int item) {
  if (item % 7 == 0) std::this_thread::yield();
}

TEST_CASE("ordered stages see the source's order, and serial ones one item at a time") {
  test::on_each_pool([] {
    for (const int length : {0, 1, 2, 1001}) {
      for (const std::size_t max_in_flight : {std::size_t{1}, std::size_t{3}, std::size_t{16}, SIZE_MAX}) {
        std::vector<int> middle;
        std::vector<int> last;
        std::atomic<int> inside{0};
        bool has_overlapped = false;
        const auto alone = [&](std::unique_ptr<int> item) {
          has_overlapped |= ++inside != 1;
          dawdle(*item + 1);
          --inside;
          return std::to_string(*item);
        };
        filch::parallel_pipeline(
            max_in_flight, count_to(length), stage::parallel([](int item) { return dawdle(item), item; }),
            stage::ordered([&](int& item) { return middle.push_back(item), item; }),
            stage::parallel([](int item) { return dawdle(item + 3), item; }),
            stage::parallel([](int item) { return std::make_unique<int>(item); }), stage::serial(alone),
            stage::ordered([&](const std::string& item) { last.push_back(std::stoi(item)); }));
        std::vector<int> expected(static_cast<std::size_t>(length));
        std::iota(expected.begin(), expected.end(), 0);
        CHECK(middle == expected);
        CHECK(last == expected);
        CHECK(!has_overlapped);
      }
    }
  });
}

/// It cannot be moved, so each one alive is an item in flight.
struct alignas(128) Item {
  explicit Item(int n) : number(n) { ++alive; }
  Item(const Item&) = delete;
  ~Item() { --alive; }

  static inline std::atomic<int> alive{0};
  int number;
};

TEST_CASE("a pipeline fills up to max_in_flight behind a slow item, and no further") {
  for (const int threads : {2, 8}) {
    int made = 0;
    int most_alive = 0;
    const auto source = [&]() -> std::optional<Item> {
      if (made == 500) return std::nullopt;
      most_alive = std::max(most_alive, Item::alive + 1);
      return std::optional<Item>(std::in_place, made++);
    };
    std::atomic<bool> is_aligned{true};
    const auto hold_first = [&](const Item& item) {
      if (reinterpret_cast<std::uintptr_t>(&item) % alignof(Item) != 0) is_aligned = false;
      if (item.number == 0) test::spin_until([] { return Item::alive >= 5; });
    };
    filch::ForkJoinPool{{.parallelism = threads}}.invoke(
        [&] { filch::parallel_pipeline(5, source, stage::ordered(hold_first)); });
    CHECK(most_alive == 5);
    CHECK(Item::alive == 0);
    CHECK(is_aligned);
  }
}

TEST_CASE("a parallel stage works on as many items at once as there are threads") {
  std::latch together(4);
  std::atomic<int> passed{0};
  const auto meet = [&](int) { together.arrive_and_wait(), ++passed; };
  filch::ForkJoinPool{{.parallelism = 4}}.invoke(
      [&] { filch::parallel_pipeline(4, count_to(4), stage::parallel(meet)); });
  CHECK(passed == 4);
}

TEST_CASE("a source that waits for the items before holds none of them back, and ends once") {
  test::on_each_pool([] {
    int made = 0;
    std::atomic<int> done{0};
    const auto source = [&] {
      test::spin_until([&] { return done == made; });
      return ++made <= 200 ? std::optional(made) : std::nullopt;
    };
    filch::parallel_pipeline(8, source, stage::parallel([](int item) { return item; }),
                             stage::ordered([&](int) { ++done; }));
    CHECK(made == 201);
  });
}

TEST_CASE("a failure in the source or any stage destroys every item") {
  test::on_each_pool([] {
    for (const int failing : {0, 1, 2, 3}) {
      const auto pass = [&](int stage, int number) {
        dawdle(number + stage);
        if (stage == failing && number == 50) throw std::runtime_error(std::to_string(stage));
        return number;
      };
      int made = 0;
      const auto run = [&] {
        filch::parallel_pipeline(
            8, [&] { return std::optional<Item>(std::in_place, pass(0, made++)); },
            stage::parallel([&](const Item& item) { return Item(pass(1, item.number)); }),
            stage::serial([&](const Item& item) { return Item(pass(2, item.number)); }),
            stage::ordered([&](const Item& item) { pass(3, item.number); }));
      };
      CHECK(test::message_of(run) == std::to_string(failing));
      CHECK(Item::alive == 0);
    }
  });
}

TEST_CASE("a pipeline with no room for an item is refused") {
  CHECK_THROWS_WITH_AS(filch::parallel_pipeline(0, count_to(1), stage::serial([](int) {})),
                       doctest::Contains("max_in_flight"), std::invalid_argument);
}

}  // namespace pipeline_test
