#include <bit>
#include <cfenv>
#include <limits>
#include <numeric>
#include <set>

#include "support/algorithms.hpp"

namespace reduce_test {

using test::Affine;
using Block = filch::Blocked<std::size_t>;

TEST_CASE("each form of parallel_reduce equals std::accumulate, in left-to-right order") {
  test::on_each_input([](const auto& numbers) {
    const auto map = [&](std::size_t i) { return Affine::of(numbers[i]); };
    const auto body = [&](Block block, Affine sum) {
      for (std::size_t i = block.begin(); i != block.end(); ++i) sum = sum + map(i);
      return sum;
    };
    const Block all{0, numbers.size()};
    const Affine expected = body(all, {});
    for (const int grain : {0, 1, 37}) {
      CHECK(filch::parallel_reduce(0, numbers.size(), Affine{}, map, std::plus{}, {.grain = grain}) ==
            expected);
      CHECK(filch::parallel_reduce(all, Affine{}, body, std::plus{}, {.grain = grain}) == expected);
      CHECK(filch::parallel_reduce(numbers, std::uint64_t{0}, std::plus{}, {.grain = grain}) ==
            std::accumulate(numbers.begin(), numbers.end(), std::uint64_t{0}));
    }
  });
}

TEST_CASE("a reduction over tiles counts each cell once") {
  test::on_each_pool([] {
    const auto add_cells = [](filch::Blocked2D<int> tile, long sum) {
      for (const int row : tile.rows().indices()) {
        for (const int col : tile.cols().indices()) sum += row * col;
      }
      return sum;
    };
    for (const int grain : {0, 7}) {
      CHECK(filch::parallel_reduce(filch::Blocked2D<int>{{1, 301}, {1, 101}}, 0L, add_cells, std::plus{},
                                   {.grain = grain}) == 45'150L * 5050);
    }
  });
}

TEST_CASE("a reduction of strings keeps their order, with and without a grain") {
  std::string expected;
  for (int i = 0; i < 5000; ++i) expected += std::to_string(i);
  test::on_each_pool([&] {
    for (const int grain : {0, 3}) {
      test::StealForcer forcer;
      const auto digits = [&](std::size_t i) { return forcer.visit(i), std::to_string(i); };
      CHECK(filch::parallel_reduce(0U, 5000U, std::string(), digits, std::plus{}, {.grain = grain}) ==
            expected);
    }
  });
}

TEST_CASE("a floating-point reduction has the same bits for every thread count") {
  for (const std::size_t length : {100U, 1001U, 50'003U}) {
    const std::vector<double> values = test::rough_doubles(length);
    std::set<std::uint64_t> by_index;
    std::set<std::uint64_t> by_block;
    test::on_each_pool([&] {
      test::StealForcer forcer;
      const auto map = [&](std::size_t i) { return forcer.visit(i), values[i]; };
      by_index.insert(std::bit_cast<std::uint64_t>(filch::parallel_reduce(0, length, 0.0, map, std::plus{})));
      by_index.insert(std::bit_cast<std::uint64_t>(filch::parallel_reduce(values, 0.0, std::plus{})));
      test::StealForcer block_forcer;
      const auto body = [&](Block block, double sum) {
        block_forcer.visit(block.begin());
        return std::accumulate(&values[block.begin()], values.data() + block.end(), sum);
      };
      by_block.insert(
          std::bit_cast<std::uint64_t>(filch::parallel_reduce(Block{0, length}, 0.0, body, std::plus{})));
    });
    CHECK(by_index.size() == 1);
    CHECK(by_block.size() == 1);
  }
}

TEST_CASE("a reduction of small structs, or over tiles, has the same bits for every thread count") {
  struct Sum {
    double value;
  };
  const std::vector<double> values = test::rough_doubles(40'000);
  std::set<double> of_structs;
  std::set<double> over_tiles;
  test::on_each_pool([&] {
    test::StealForcer forcer;
    const auto map = [&](std::size_t i) { return forcer.visit(i), Sum{values[i]}; };
    const auto add = [](Sum a, Sum b) { return Sum{a.value + b.value}; };
    of_structs.insert(filch::parallel_reduce(0, values.size(), Sum{}, map, add).value);
    test::StealForcer tile_forcer;
    const auto body = [&](filch::Blocked2D<std::size_t> tile, double sum) {
      tile_forcer.visit(tile.rows().begin() + tile.cols().begin());
      for (const std::size_t row : tile.rows().indices()) {
        for (const std::size_t col : tile.cols().indices()) sum += values[row * 200 + col];
      }
      return sum;
    };
    over_tiles.insert(
        filch::parallel_reduce(filch::Blocked2D<std::size_t>{{0, 200}, {0, 200}}, 0.0, body, std::plus{}));
  });
  CHECK(of_structs.size() == 1);
  CHECK(over_tiles.size() == 1);
}

TEST_CASE("with a grain, a reduction of any type is grouped the same for every thread count") {
  std::set<std::string> groupings;
  test::on_each_pool([&] {
    test::StealForcer forcer;
    const auto map = [&](std::size_t i) { return forcer.visit(i), std::string("x"); };
    const auto bracket = [](const std::string& a, const std::string& b) { return "(" + a + b + ")"; };
    groupings.insert(filch::parallel_reduce(0U, 1003U, std::string(), map, bracket, {.grain = 5}));
  });
  CHECK(groupings.size() == 1);
}

struct Tally {
  Tally() = default;
  Tally(const Tally& other) : count(other.count) { ++copies; }
  Tally(Tally&&) = default;
  Tally& operator=(const Tally&) = default;
  Tally& operator=(Tally&&) = default;

  static inline std::atomic<int> copies{0};
  std::size_t count = 0;
};

TEST_CASE("a large accumulator is copied for each steal, not for each leaf") {
  test::on_each_pool([] {
    Tally::copies = 0;
    std::atomic<int> merges{0};
    test::StealForcer forcer;
    const auto body = [&](Block block, Tally tally) {
      forcer.visit(block.begin());
      tally.count += block.size();
      return tally;
    };
    const auto merge = [&](Tally left, const Tally& right) {
      ++merges;
      left.count += right.count;
      return left;
    };
    CHECK(filch::parallel_reduce(Block{0, 10'000'000}, Tally{}, body, merge).count == 10'000'000);
    CHECK(Tally::copies == merges + 1);
    CHECK(merges < (filch::ForkJoinPool::current().parallelism() == 1 ? 1 : 500));
  });
}

TEST_CASE("a reduction's stolen work uses the caller's rounding mode") {
  filch::ForkJoinPool pool{{.parallelism = 3}};
  pool.submit([] {}).get();
  std::fesetround(FE_UPWARD);
  test::StealForcer forcer;
  const auto rounds_up = [&](std::size_t i) { return forcer.visit(i), std::fegetround() == FE_UPWARD; };
  CHECK(pool.invoke([&] { return filch::parallel_reduce(0U, 1000U, true, rounds_up, std::logical_and{}); }));
  std::fesetround(FE_TONEAREST);
}

TEST_CASE("a rounding mode reaches a reduction in a graph, in the cells that stolen tasks have left") {
  filch::ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    filch::TaskGroup earlier;
    std::atomic<int> ran{0};
    for (int i = 0; i < 8; ++i) earlier.run([&] { ++ran; });
    test::spin_until([&] { return ran == 8; });
    std::fesetround(FE_UPWARD);
    filch::TaskGraph graph;
    graph.add([&] {
      test::StealForcer forcer;
      const auto rounds_up = [&](std::size_t i) { return forcer.visit(i), std::fegetround() == FE_UPWARD; };
      CHECK(filch::parallel_reduce(0U, 1000U, true, rounds_up, std::logical_and{}));
    });
    graph.run();
    std::fesetround(FE_TONEAREST);
  });
}

TEST_CASE("a reduction takes bounds at the limits of their type, and reversed ones") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  const auto below_most = [](std::int64_t i) { return most - i; };
  CHECK(filch::parallel_reduce(most - 1000, most, std::int64_t{0}, below_most, std::plus{}) == 500'500);
  CHECK(filch::parallel_reduce(most, most - 1000, std::int64_t{0}, below_most, std::plus{}) == 0);
  const auto count = [](filch::Blocked<std::int64_t> block, std::uint64_t sum) { return sum + block.size(); };
  CHECK(filch::parallel_reduce(filch::Blocked{-most - 1, most}, std::uint64_t{0}, count, std::plus{},
                               {.grain = most / 3}) == UINT64_MAX);
}

TEST_CASE("a reduction that fails in its map or its combine throws that") {
  const auto fail = [](bool in_map) {
    test::StealForcer forcer;
    const auto map = [&](std::size_t i) {
      forcer.visit(i);
      if (in_map && i == 5) throw std::runtime_error("map");
      return std::string(1, 'x');
    };
    const auto combine = [](std::string left, const std::string& right) {
      if (left.size() + right.size() == 1000) throw std::runtime_error("combine");
      return left += right;
    };
    return test::message_of([&] { filch::parallel_reduce(0U, 1000U, std::string(), map, combine); });
  };
  const auto fail_both_ways = [&] {
    CHECK(fail(true) == "map");
    CHECK(fail(false) == "combine");
  };
  test::on_each_pool(fail_both_ways);
}

}  // namespace reduce_test
