// Inputs and pools for the tests of the parallel algorithms.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel.hpp>
#include <functional>
#include <random>
#include <vector>

#include "support/helpers.hpp"

namespace test {

/// Empty, tiny and odd lengths, and those around the sizes at which an algorithm changes its ways.
inline constexpr std::array<std::size_t, 14> lengths{0,   1,   2,    3,    7,    64,     256,
                                                     257, 511, 1000, 4097, 8193, 32'769, 70'001};

/// Calls `check` inside pools of 1, 2, 3 and 8 threads.
inline void on_each_pool(const std::function<void()>& check) {
  for (const int threads : {1, 2, 3, 8}) {
    CAPTURE(threads);
    filch::ForkJoinPool pool{{.parallelism = threads}};
    pool.invoke(check);
  }
}

/// The same numbers for the same length.
inline std::vector<std::uint64_t> random_numbers(std::size_t length) {
  std::mt19937_64 random(length);
  std::vector<std::uint64_t> numbers(length);
  for (std::uint64_t& number : numbers) number = random();
  return numbers;
}

/// Calls `check` on each pool with random numbers of each length.
inline void on_each_input(const std::function<void(const std::vector<std::uint64_t>&)>& check) {
  on_each_pool([&] {
    for (const std::size_t length : lengths) {
      CAPTURE(length);
      check(random_numbers(length));
    }
  });
}

/// Of so many magnitudes that any change in grouping changes their sum.
inline std::vector<double> rough_doubles(std::size_t length) {
  std::vector<double> values;
  for (const std::uint64_t number : random_numbers(length))
    values.push_back(static_cast<double>(static_cast<std::int64_t>(number) >> number % 40) / 3);
  return values;
}

/// x -> scale * x + shift. Composing these is associative and not commutative.
struct Affine {
  static Affine of(std::uint64_t number) { return {number | 1U, number >> 7U}; }
  friend Affine operator+(Affine f, Affine g) { return {f.scale * g.scale, f.shift * g.scale + g.shift}; }
  bool operator==(const Affine&) const = default;

  std::uint64_t scale = 1;
  std::uint64_t shift = 0;
};

/// Forces a steal: in a pool of several threads, the body for element 0 waits until another one has run.
class StealForcer {
 public:
  void visit(std::size_t element) {
    if (std::this_thread::get_id() != owner_) {
      was_stolen_ = true;
    } else if (element == 0 && filch::ForkJoinPool::current().parallelism() > 1) {
      spin_until([&] { return was_stolen_.load(); });
    }
  }

 private:
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> was_stolen_{false};
};

}  // namespace test
