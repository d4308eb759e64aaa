#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "support/algorithms.hpp"

namespace scan_test {

using test::Affine;

TEST_CASE("the scans equal the standard ones, in left-to-right order, also in place") {
  test::on_each_input([](const auto& numbers) {
    std::vector<Affine> maps(numbers.size());
    std::ranges::transform(numbers, maps.begin(), Affine::of);
    std::vector<Affine> expected = maps;
    std::vector<Affine> sums(maps.size());
    for (const int grain : {0, 300}) {
      std::inclusive_scan(maps.begin(), maps.end(), expected.begin());
      CHECK(filch::parallel_inclusive_scan(maps, sums.begin(), std::plus{}, {.grain = grain}) == sums.end());
      CHECK(sums == expected);
      sums = maps;
      filch::parallel_inclusive_scan(sums, sums.begin(), std::plus{}, {.grain = grain});
      CHECK(sums == expected);

      std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), Affine{3, 4});
      sums = maps;
      CHECK(filch::parallel_exclusive_scan(sums, sums.begin(), Affine{3, 4}, std::plus{}, {.grain = grain}) ==
            sums.end());
      CHECK(sums == expected);
    }
  });
}

TEST_CASE("the scans of integers, and of doubles that add exactly, equal the standard ones") {
  const auto check = [](auto values) {
    auto expected = values;
    auto sums = values;
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    filch::parallel_inclusive_scan(values, sums.begin(), std::plus{});
    CHECK(sums == expected);
    const typename decltype(values)::value_type init = 7;
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), init);
    filch::parallel_exclusive_scan(values, values.begin(), init, std::plus{});
    CHECK(values == expected);
  };
  test::on_each_input([&](const auto& numbers) {
    check(numbers);
    check(std::vector<std::uint32_t>(numbers.begin(), numbers.end()));
    std::vector<double> whole;
    for (const std::uint64_t number : numbers) whole.push_back(static_cast<double>(number % 1000));
    check(whole);
  });
}

/// Adds, and holds up the caller's first leaf until another thread has had to do without a prefix.
template <class T>
struct ForcingPlus {
  T operator()(T left, const T& right) const { return forcer->visit(0), left += right; }
  test::StealForcer* forcer;
};

TEST_CASE("a floating-point scan has the same bits for every thread count and output type") {
  const std::vector<double> values = test::rough_doubles(50'003);
  std::set<std::vector<double>> inclusive;
  std::set<std::vector<double>> exclusive;
  test::on_each_pool([&] {
    std::array<test::StealForcer, 4> forcers;
    std::vector<double> sums(values.size());
    std::vector<long double> wide(values.size());
    filch::parallel_inclusive_scan(values, sums.begin(), ForcingPlus<double>{&forcers[0]});
    filch::parallel_inclusive_scan(values, wide.begin(), ForcingPlus<double>{&forcers[1]});
    inclusive.insert({sums, {wide.begin(), wide.end()}});
    filch::parallel_exclusive_scan(values, sums.begin(), 0.5, ForcingPlus<double>{&forcers[2]});
    filch::parallel_exclusive_scan(values, wide.begin(), 0.5, ForcingPlus<double>{&forcers[3]});
    exclusive.insert({sums, {wide.begin(), wide.end()}});
  });
  CHECK(inclusive.size() == 1);
  CHECK(exclusive.size() == 1);
}

TEST_CASE_TEMPLATE("a scan by std::plus has the bits of one by any other addition", T, float, double) {
  const auto plus = [](T left, T right) { return left + right; };
  const auto check = [&](const std::vector<T>& values) {
    std::vector<T> expected(values.size());
    std::vector<T> sums = values;
    const auto have_same_bits = [&] {
      return std::ranges::equal(std::as_bytes(std::span(sums)), std::as_bytes(std::span(expected)));
    };
    filch::parallel_inclusive_scan(values, expected.begin(), plus);
    filch::parallel_inclusive_scan(sums, sums.begin(), std::plus{});
    CHECK(have_same_bits());
    sums = values;
    filch::parallel_exclusive_scan(values, expected.begin(), values[0], plus);
    filch::parallel_exclusive_scan(sums, sums.begin(), values[0], std::plus{});
    CHECK(have_same_bits());
  };
  test::on_each_pool([&] {
    for (const std::size_t length : {1U, 4U, 5U, 255U, 1001U, 200'003U}) {
      const std::vector<double> rough = test::rough_doubles(length);
      check({rough.begin(), rough.end()});
      check(std::vector<T>(length, -T{}));
    }
  });
}

TEST_CASE("a short scan has the same bits whether it is shared or over at once") {
  for (const std::size_t length : {1000U, 5000U}) {
    const std::vector<double> values = test::rough_doubles(length);
    std::set<std::vector<double>> results;
    test::on_each_pool([&] {
      test::StealForcer forcer;
      std::vector<double> sums(length);
      filch::parallel_inclusive_scan(values, sums.begin(), std::plus{});
      results.insert(sums);
      // A slow start has it shared, and a pause half-way lets another thread in.
      std::atomic<std::size_t> calls{0};
      const auto slow_plus = [&](double left, double right) {
        const std::size_t call = calls++;
        if (call == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
        return forcer.visit(call == length ? 0 : 1), left + right;
      };
      filch::parallel_inclusive_scan(values, sums.begin(), slow_plus);
      results.insert(sums);
    });
    CHECK(results.size() == 1);
  }
}

TEST_CASE("a scan of integers obeys its stop token") {
  std::stop_source stop;
  stop.request_stop();
  for (const std::size_t length : {100U, 100'000U}) {
    std::vector<long> values(length, 1);
    CHECK_THROWS_AS(
        filch::parallel_inclusive_scan(values, values.begin(), std::plus{}, {.stop = stop.get_token()}),
        filch::Cancelled);
  }
}

TEST_CASE("the running sums of numbers that are not negative never fall") {
  std::vector<double> values = test::rough_doubles(50'003);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 64 == 0 ? 0 : std::abs(values[i]);
  filch::parallel_inclusive_scan(values, values.begin(), std::plus{});
  CHECK(std::ranges::is_sorted(values));
}

TEST_CASE("an exclusive scan adds in the type of its initial value") {
  const std::vector<std::uint8_t> bytes(1000, 200);
  std::vector<long> offsets(bytes.size());
  filch::parallel_exclusive_scan(bytes, offsets.begin(), 0L, std::plus{});
  CHECK(offsets.back() == 999 * 200);
}

TEST_CASE("a scan of strings keeps their order") {
  std::vector<std::string> words;
  for (int i = 0; i < 300; ++i) words.push_back(std::to_string(i));
  test::on_each_pool([&] {
    std::array<test::StealForcer, 2> forcers;
    std::vector<std::string> expected = words;
    std::vector<std::string> sums = words;
    std::partial_sum(words.begin(), words.end(), expected.begin());
    filch::parallel_inclusive_scan(words, sums.begin(), ForcingPlus<std::string>{&forcers[0]});
    CHECK(sums == expected);
    filch::parallel_exclusive_scan(words, sums.begin(), std::string(), ForcingPlus<std::string>{&forcers[1]});
    CHECK(std::equal(sums.begin() + 1, sums.end(), expected.begin()));
  });
}

}  // namespace scan_test
