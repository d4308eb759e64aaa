// Recursion with no cut-off, where nearly all of the cost is scheduling.
#include <array>
#include <cstdint>
#include <numeric>

#include "adapters/fork_join.hpp"

namespace bench::recursion {

template <class Runtime>
std::int64_t fib_join(int n) {
  if (n < 2) return n;
  const auto [a, b] =
      join(Runtime{}, [n] { return fib_join<Runtime>(n - 1); }, [n] { return fib_join<Runtime>(n - 2); });
  return a + b;
}

template <class Runtime>
std::int64_t fib_fork(int n) {
  if (n < 2) return n;
  const auto [a, b] = fork_and_call(
      Runtime{}, [n] { return fib_fork<Runtime>(n - 1); }, [n] { return fib_fork<Runtime>(n - 2); });
  return a + b;
}

using Mask = std::uint32_t;  // a bit for each square of a rank

// Counts the solutions whose next queen stands on one of `squares`, given the free `files` and the squares
// attacked from the `left` and the `right`. Every choice is a fork.
template <class Runtime>
std::int64_t queens(Mask squares, Mask files, Mask left, Mask right) {
  if (squares == 0) return files == 0 ? 1 : 0;
  const Mask others = squares & (squares - 1);
  const Mask queen = squares ^ others;
  const auto place = [files = files ^ queen, left = (left | queen) << 1, right = (right | queen) >> 1] {
    return queens<Runtime>(files & ~(left | right), files, left, right);
  };
  if (others == 0) return place();
  const auto [a, b] = join(Runtime{}, place, [=] { return queens<Runtime>(others, files, left, right); });
  return a + b;
}

// Sums `count` numbers from `first`, with one task for each and ten tasks to a group.
template <class Runtime>
std::int64_t skynet(std::int64_t first, std::int64_t count) {
  if (count == 1) return first;
  std::array<std::int64_t, 10> sums{};
  const std::int64_t share = count / std::ssize(sums);
  Group<Runtime> group;
  for (std::int64_t& sum : sums) {
    group.run([&sum, first, share] { sum = skynet<Runtime>(first, share); });
    first += share;
  }
  group.wait();
  return std::accumulate(sums.begin(), sums.end(), std::int64_t{0});
}

const Family rows{[] {
  add<Filch, Tbb, Taskflow, Serial>(
      {.name = "fib(35)/join", .must = {16, Tbb::name}, .goal = {30, Tbb::name}},
      []<class Runtime>(Runtime, Trial& trial) {
        trial.time([&] { trial.check(fib_join<Runtime>(opaque(35)) == 9'227'465); });
      });
  add<Filch, Tbb, Taskflow, Serial>(
      {.name = "fib(35)/fork", .must = {10, Tbb::name}, .goal = {20, Tbb::name}},
      []<class Runtime>(Runtime, Trial& trial) {
        trial.time([&] { trial.check(fib_fork<Runtime>(opaque(35)) == 9'227'465); });
      });
  add<Filch, Tbb, Taskflow, Serial>({.name = "queens(13)", .must = {3.5, Tbb::name}, .goal = {5, Tbb::name}},
                                    []<class Runtime>(Runtime, Trial& trial) {
                                      trial.time([&] {
                                        const Mask rank = opaque((1U << 13) - 1);
                                        trial.check(queens<Runtime>(rank, rank, 0, 0) == 73'712);
                                      });
                                    });
  add<Filch, Tbb, Taskflow, Serial>(
      {.name = "skynet", .must = {4, Tbb::name}, .goal = {8, Tbb::name}},
      []<class Runtime>(Runtime, Trial& trial) {
        constexpr std::int64_t leaves = 10'000'000;
        trial.time([&] { trial.check(skynet<Runtime>(0, opaque(leaves)) == leaves * (leaves - 1) / 2); });
      });
}};

}  // namespace bench::recursion
