// parallel_for, parallel_for_each, parallel_transform, parallel_copy_if and parallel_find_if.
#include <algorithm>
#include <forward_list>
#include <limits>
#include <memory>
#include <ranges>

#include "support/algorithms.hpp"

namespace loops_test {

using Block = filch::Blocked<std::size_t>;

bool all_once(const std::vector<int>& visits) { return std::ranges::count(visits, 1) == std::ssize(visits); }

TEST_CASE("parallel_for visits each index once, by index and by block") {
  test::on_each_input([](const auto& numbers) {
    for (const int grain : {0, 1, 37}) {
      std::vector<int> by_index(numbers.size());
      std::vector<int> by_block(numbers.size());
      filch::parallel_for(0, numbers.size(), [&](std::size_t i) { ++by_index[i]; }, {.grain = grain});
      const auto visit = [&](Block block) {
        const bool is_sound = grain == 0
                                  ? !block.empty()
                                  : std::cmp_equal(block.size(), grain) || block.end() == numbers.size();
        for (const std::size_t i : block.indices()) by_block[i] += is_sound ? 1 : 2;
      };
      filch::parallel_for(Block{0, numbers.size()}, visit, {.grain = grain});
      CHECK(all_once(by_index));
      CHECK(all_once(by_block));
    }
  });
}

TEST_CASE("empty and reversed ranges do nothing") {
  const auto never = [](auto) { FAIL("called"); };
  filch::parallel_for(5, 5, never);
  filch::parallel_for(5U, 2U, never);
  filch::parallel_for(filch::Blocked{3, -3}, never);
  filch::parallel_for(filch::Blocked2D<int>{{0, 9}, {4, 2}}, never);
  filch::parallel_for(filch::Blocked3D<int>{{1, 1}, {0, 9}, {0, 9}}, never);
  CHECK(filch::Blocked{3, -3}.size() == 0);
}

template <class I>
void check_limits() {
  using Limits = std::numeric_limits<I>;
  for (const I first : {Limits::min(), static_cast<I>(Limits::max() - 200)}) {
    std::vector<int> visits(200);
    filch::parallel_for(first, static_cast<I>(first + 200),
                        [&](I i) { ++visits.at(static_cast<std::size_t>(i - first)); });
    CHECK(all_once(visits));
  }
  std::atomic<std::uint64_t> covered{0};
  const filch::Blocked all{Limits::min(), Limits::max()};
  filch::parallel_for(all, [&](filch::Blocked<I> block) { covered += block.size(); });
  CHECK(covered == std::numeric_limits<std::make_unsigned_t<I>>::max());
}

TEST_CASE("bounds at the limits of an integer type do not overflow") {
  test::on_each_pool([] {
    check_limits<std::int8_t>();
    check_limits<int>();
    check_limits<std::int64_t>();
    check_limits<std::uint64_t>();
  });
}

TEST_CASE("a negative bound with an unsigned index is refused, as is a negative grain") {
  const auto nothing = [](auto) {};
  CHECK_THROWS_WITH_AS(filch::parallel_for(-1, 5U, nothing), doctest::Contains("first"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(filch::parallel_for(0U, -1, nothing), doctest::Contains("last"),
                       std::invalid_argument);
  CHECK_THROWS_WITH_AS(filch::parallel_for(0, 5, nothing, {.grain = -2}), doctest::Contains("grain"),
                       std::invalid_argument);
}

TEST_CASE("tiles cover each cell of a rectangle or a box once") {
  test::on_each_pool([] {
    std::mt19937 random(7);
    for (int round = 0; round < 40; ++round) {
      const auto extent = [&] { return static_cast<int>(1 + random() % (round % 2 == 0 ? 5 : 50)); };
      const int pages = round % 3 == 0 ? 1 : extent();
      const int rows = extent();
      const int cols = extent() * (round % 5 == 0 ? 9 : 1);
      const int grain = round % 4 == 3 ? 3 : 0;
      std::vector<int> visits(static_cast<std::size_t>(pages * rows * cols));
      const auto visit = [&](int page, auto tile) {
        const bool is_sound =
            !tile.empty() && (grain == 0 || tile.cols().size() == 3 || tile.cols().end() == cols + 5);
        for (const int row : tile.rows().indices()) {
          for (const int col : tile.cols().indices())
            visits.at(static_cast<std::size_t>((page * rows + row + 2) * cols + col - 5)) += is_sound ? 1 : 2;
        }
      };
      const filch::Blocked2D plane{filch::Blocked{-2, rows - 2}, filch::Blocked{5, cols + 5}};
      if (pages == 1) {
        filch::parallel_for(plane, [&](auto tile) { visit(0, tile); }, {.grain = grain});
      } else {
        const auto visit_pages = [&](auto box) {
          for (const int page : box.pages().indices()) visit(page, box);
        };
        filch::parallel_for(filch::Blocked3D{filch::Blocked{0, pages}, plane.rows(), plane.cols()},
                            visit_pages, {.grain = grain});
      }
      CHECK(all_once(visits));
    }
  });
}

TEST_CASE("a rectangle with more tiles than can be counted is refused") {
  const Block huge{0, SIZE_MAX};
  CHECK_THROWS_AS(filch::parallel_for(filch::Blocked2D{huge, huge}, [](auto) {}), std::length_error);
}

TEST_CASE("parallel_for_each visits each element of a vector or a forward range once") {
  static_assert(std::ranges::random_access_range<decltype(Block{0, 1}.indices())>);
  test::on_each_input([](const auto& numbers) {
    const auto visit = [](int& visits) { ++visits; };
    std::vector<int> vector(numbers.size());
    filch::parallel_for_each(vector, visit);
    CHECK(all_once(vector));
    std::forward_list<int> list(numbers.size());
    filch::parallel_for_each(list, visit);
    filch::parallel_for_each(list, visit, {.grain = 3});
    CHECK(std::ranges::count(list, 2) == std::ssize(numbers));
  });
}

TEST_CASE("parallel_for_each takes a filter whose elements it changes") {
  test::on_each_pool([] {
    std::vector<int> visits(10'000);
    for (std::size_t i = 0; i < visits.size(); i += 3) visits[i] = 1;
    filch::parallel_for_each(visits | std::views::filter([](int n) { return n == 0; }), [](int& n) { ++n; });
    CHECK(all_once(visits));
  });
}

TEST_CASE("parallel_transform equals std::transform, in place and with move-only results") {
  test::on_each_input([](auto numbers) {
    const auto mix = [](std::uint64_t n) { return n * 3 + (n >> 9U); };
    auto expected = numbers;
    std::ranges::transform(numbers, expected.begin(), mix);
    CHECK(filch::parallel_transform(numbers, numbers.begin(), mix) == numbers.end());
    CHECK(numbers == expected);
  });
  std::vector<std::unique_ptr<int>> boxes(100);
  filch::parallel_transform(filch::Blocked{0, 100}.indices(), boxes.begin(),
                            [](int i) { return std::make_unique<int>(i); });
  CHECK(*boxes[99] == 99);
}

TEST_CASE("parallel_copy_if equals std::copy_if, and asks once about each element") {
  test::on_each_input([](const auto& numbers) {
    for (const std::uint64_t limit : {std::uint64_t{0}, UINT64_MAX / 100, UINT64_MAX / 2, UINT64_MAX}) {
      std::vector<std::uint64_t> expected;
      std::ranges::copy_if(numbers, std::back_inserter(expected), [&](std::uint64_t n) { return n < limit; });
      std::vector<int> asked(numbers.size());
      test::StealForcer forcer;
      const auto is_low = [&](const std::uint64_t& n) {
        const auto i = static_cast<std::size_t>(&n - numbers.data());
        if (numbers.size() > 500 && limit == UINT64_MAX / 2) forcer.visit(i);
        ++asked[i];
        return n < limit;
      };
      std::vector<std::uint64_t> copies(expected.size());
      CHECK(filch::parallel_copy_if(numbers, copies.begin(), is_low, {.grain = limit % 2 == 0 ? 100 : 0}) ==
            copies.end());
      CHECK(copies == expected);
      CHECK(all_once(asked));
    }
  });
}

TEST_CASE("parallel_find_if equals std::find_if") {
  test::on_each_input([](const auto& numbers) {
    for (const unsigned shift : {0U, 5U, 11U, 15U, 60U}) {
      const auto is_low = [&](std::uint64_t n) { return n <= UINT64_MAX >> shift; };
      CHECK(filch::parallel_find_if(numbers, is_low) == std::ranges::find_if(numbers, is_low));
    }
  });
}

TEST_CASE("parallel_find_if returns the first match when a later one is found sooner, and stops early") {
  test::on_each_pool([] {
    test::StealForcer forcer;
    const auto endless = filch::Blocked{0, std::int64_t{1} << 50}.indices();
    const auto always = [&](std::int64_t i) { return forcer.visit(static_cast<std::size_t>(i)), true; };
    CHECK(*filch::parallel_find_if(endless, always) == 0);
    CHECK(*filch::parallel_find_if(endless, [](std::int64_t i) { return i >= 100'000; }) == 100'000);
  });
}

}  // namespace loops_test
