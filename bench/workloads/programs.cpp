// Fork/join as programs use it: searches, numerical recursion, large closures and results, and wide groups.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "adapters/fork_join.hpp"

namespace bench::programs {

struct Tree {
  std::int64_t value;
  std::unique_ptr<Tree> left{};
  std::unique_ptr<Tree> right{};
};

/// A search tree of the numbers from `first` to before `last`, as lopsided as random insertion leaves it.
std::unique_ptr<Tree> grow(std::int64_t first, std::int64_t last, std::mt19937& random) {
  if (first == last) return nullptr;
  auto tree = std::make_unique<Tree>(Tree{std::uniform_int_distribution(first, last - 1)(random)});
  tree->left = grow(first, tree->value, random);
  tree->right = grow(tree->value + 1, last, random);
  return tree;
}

template <class Runtime>
std::int64_t sum(const Tree* tree) {
  if (tree == nullptr) return 0;
  const auto [left, right] = join(
      Runtime{}, [&] { return sum<Runtime>(tree->left.get()); },
      [&] { return sum<Runtime>(tree->right.get()); });
  return left + tree->value + right;
}

/// Counts the subsets of `count` weights, the largest of which is `count`, that add up to `target`.
template <class Runtime>
std::int64_t subsets(int count, int target) {
  if (target == 0) return 1;
  if (target < 0 || target > count * (count + 1) / 2) return 0;
  const auto [with, without] = fork_and_call(
      Runtime{}, [=] { return subsets<Runtime>(count - 1, target - count); },
      [=] { return subsets<Runtime>(count - 1, target); });
  return with + without;
}

/// Adaptive trapezoids under x³ + x.
template <class Runtime>
double integrate(double a, double fa, double b, double fb) {
  const double m = (a + b) / 2;
  const double fm = (m * m + 1) * m;
  const double halves = (fa + 2 * fm + fb) * (b - a) / 4;
  if (std::abs(halves - (fa + fb) * (b - a) / 2) < 1e-9) return halves;
  const auto [left, right] = join(
      Runtime{}, [=] { return integrate<Runtime>(a, fa, m, fm); },
      [=] { return integrate<Runtime>(m, fm, b, fb); });
  return left + right;
}

template <class Runtime>
std::string brackets(int depth) {
  if (depth == 0) return "x";
  const auto inner = [depth] { return brackets<Runtime>(depth - 1); };
  const auto [left, right] = join(Runtime{}, inner, inner);
  return '(' + left + right + ')';
}

template <class Runtime>
std::vector<int> merge_sort(const int* first, const int* last) {
  std::vector<int> sorted(first, last);
  if (sorted.size() <= 32) return std::ranges::sort(sorted), sorted;
  const int* middle = first + sorted.size() / 2;
  const auto [low, high] = join(
      Runtime{}, [=] { return merge_sort<Runtime>(first, middle); },
      [=] { return merge_sort<Runtime>(middle, last); });
  std::ranges::merge(low, high, sorted.begin());
  return sorted;
}

/// A tree of groups of four, whose closures carry `Cargo` beside 16 bytes.
template <class Runtime, class Cargo>
std::int64_t carry(const Cargo& cargo, int depth) {
  if (depth == 0) return cargo[0];
  std::array<std::int64_t, 4> sums{};
  Group<Runtime> group;
  for (std::int64_t& sum : sums)
    group.run([&sum, cargo = cargo, depth] { sum = carry<Runtime>(cargo, depth - 1); });
  group.wait();
  return std::accumulate(sums.begin(), sums.end(), std::int64_t{0});
}

template <class Cargo>
void add_carry(const char* name, Cargo cargo) {
  add<Filch, Tbb, Serial>({.name = name, .extra = true}, [cargo]<class Runtime>(Runtime, Trial& trial) {
    trial.time([&] { trial.check(carry<Runtime>(cargo, opaque(9)) == 1 << 18); });
  });
}

/// Marks the leaves of a binary tree, with every node a task of one group.
template <class Runtime>
void flood(Group<Runtime>& group, std::uint8_t* marks, std::size_t count) {
  if (count == 1) {
    ++*marks;
    return;
  }
  group.run([=, &group] { flood(group, marks, count / 2); });
  group.run([=, &group] { flood(group, marks + count / 2, count - count / 2); });
}

/// Adds a row whose `fill(runtime, group, marks)` has a group's tasks mark each of 262,144 bytes once.
void add_marking(const char* name, auto fill) {
  add<Filch, Tbb, Serial>(
      {.name = name, .extra = true}, [fill]<class Runtime>(Runtime runtime, Trial& trial) {
        std::vector<std::uint8_t> marks(1 << 18);
        trial.time([&] {
          Group<Runtime> group;
          fill(runtime, group, marks);
          group.wait();
        });
        trial.check(std::ranges::count(marks, static_cast<std::uint8_t>(trial.runs())) == std::ssize(marks));
      });
}

/// Adds a row whose `compute(runtime)` must equal the serial program's.
void add_program(const char* name, auto compute) {
  add<Filch, Tbb, Serial>({.name = name, .extra = true}, [compute](auto runtime, Trial& trial) {
    const auto expected = compute(Serial{});
    trial.time([&] { trial.check(compute(runtime) == expected); });
  });
}

const Tree* random_tree() {
  static const auto tree = [] {
    std::mt19937 random(1);
    return grow(0, 300'000, random);
  }();
  return tree.get();
}

const std::vector<int>& random_numbers() {
  static const auto numbers = [] {
    std::vector<int> all(200'000);
    std::ranges::generate(all,
                          [random = std::minstd_rand(1)]() mutable { return static_cast<int>(random()); });
    return all;
  }();
  return numbers;
}

const Family rows{[] {
  add_program("program/tree sum", []<class Runtime>(Runtime) { return sum<Runtime>(random_tree()); });
  add_program("program/subset search",
              []<class Runtime>(Runtime) { return subsets<Runtime>(opaque(24), 150); });
  add_program("program/small search",
              []<class Runtime>(Runtime) { return subsets<Runtime>(opaque(10), 27); });
  add_program("program/quadrature",
              []<class Runtime>(Runtime) { return integrate<Runtime>(0, 0, opaque(100.0), 1'000'100); });
  add_program("program/string results", []<class Runtime>(Runtime) { return brackets<Runtime>(opaque(17)); });
  add_program("program/vector results", []<class Runtime>(Runtime) {
    const std::vector<int>& numbers = random_numbers();
    return merge_sort<Runtime>(numbers.data(), numbers.data() + numbers.size());
  });
  add_carry("program/16-byte closures", std::array<char, 1>{1});
  add_carry("program/string in closures", std::string(1, 1));
  add_carry("program/80-byte closures", std::array<std::int64_t, 8>{1});
  add_carry("program/200-byte closures", std::array<std::int64_t, 23>{1});
  const auto add_each = [](auto, auto& group, std::vector<std::uint8_t>& marks) {
    for (std::uint8_t& mark : marks) group.run([&mark] { ++mark; });
  };
  add_marking("program/wide group", add_each);
  add_marking("program/wide group, from a task", [=](auto runtime, auto& group, auto& marks) {
    group.run([=, &group, &marks] { add_each(runtime, group, marks); });
  });
  add_marking("program/one group, recursive",
              [](auto, auto& group, auto& marks) { flood(group, marks.data(), marks.size()); });
}};

}  // namespace bench::programs
