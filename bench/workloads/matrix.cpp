// A blocked matrix product, divided recursively: real work, where the aim is serial time over cores.
#include <algorithm>
#include <cstddef>
#include <random>
#include <variant>
#include <vector>

#include "adapters/fork_join.hpp"

namespace bench::matrix {

constexpr std::size_t order = 768;
constexpr std::size_t block = 48;
using Matrix = std::vector<float>;  // by rows

// Out of line, so that every contestant runs the same instructions.
[[gnu::noinline]] void add_block_product(const float* a, const float* b, float* __restrict c) {
  for (std::size_t i = 0; i < block; ++i) {
    for (std::size_t k = 0; k < block; ++k) {
      for (std::size_t j = 0; j < block; ++j) c[i * order + j] += a[i * order + k] * b[k * order + j];
    }
  }
}

// Adds to the `rows` by `columns` part of the product that starts at `c`.
template <class Runtime>
std::monostate multiply(const float* a, const float* b, float* c, std::size_t rows, std::size_t columns) {
  if (rows > columns) {
    const std::size_t half = rows / 2;
    join(
        Runtime{}, [=] { return multiply<Runtime>(a, b, c, half, columns); },
        [=] { return multiply<Runtime>(a + half * order, b, c + half * order, half, columns); });
  } else if (columns > block) {
    const std::size_t half = columns / 2;
    join(
        Runtime{}, [=] { return multiply<Runtime>(a, b, c, rows, half); },
        [=] { return multiply<Runtime>(a, b + half, c + half, rows, half); });
  } else {
    for (std::size_t k = 0; k < order; k += block) add_block_product(a + k, b + k * order, c);
  }
  return {};
}

// Small whole numbers, so that every sum is exact.
Matrix random_matrix(unsigned seed) {
  std::minstd_rand random{seed};
  Matrix matrix(order * order);
  for (float& entry : matrix) entry = static_cast<float>(random() % 8);
  return matrix;
}

std::vector<double> times(const Matrix& matrix, const std::vector<double>& vector) {
  std::vector<double> product(order);
  for (std::size_t i = 0; i < order * order; ++i) product[i / order] += matrix[i] * vector[i % order];
  return product;
}

const Family rows{[] {
  add<Filch, Tbb, Taskflow, Serial>(
      {.name = "matrix product(768)",
       .must = {1, Tbb::name},
       .goal = {1.95, Serial::name},
       .min_seconds = 0.1},
      []<class Runtime>(Runtime, Trial& trial) {
        const Matrix a = random_matrix(1);
        const Matrix b = random_matrix(2);
        Matrix c(order * order);
        trial.time([&] { std::ranges::fill(c, 0.0F); },
                   [&] { multiply<Runtime>(a.data(), b.data(), c.data(), order, order); });
        std::vector<double> probe(order);
        std::ranges::generate(probe, [next = 0.0]() mutable { return ++next; });
        trial.check(times(c, probe) == times(a, times(b, probe)));
      });
}};

}  // namespace bench::matrix
