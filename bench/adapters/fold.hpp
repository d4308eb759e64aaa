// Reductions and scans on each runtime.
#pragma once

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>

#include <execution>
#include <filch/parallel.hpp>
#include <functional>
#include <numeric>
#include <span>

#include "harness/runtimes.hpp"

namespace bench {

/// Adds `map(value)` for the values in `block` to `sum`.
template <class T, class Block, class Map>
T add_block(const T* values, Block block, T sum, Map map) {
  for (std::size_t i = block.begin(), end = block.end(); i != end; ++i) sum += map(values[i]);
  return sum;
}

/// The sum of `map(value)` for all of `values`.
template <class T, class Map>
T sum_of(Filch, std::span<const T> values, Map map) {
  return filch::parallel_reduce(
      0, values.size(), T{}, [=](std::size_t i) { return map(values[i]); }, std::plus{});
}

/// The form that a program ported from oneTBB has.
struct FilchBlocks : Filch {};

template <class T, class Map>
T sum_of(FilchBlocks, std::span<const T> values, Map map) {
  const auto body = [=](auto block, T sum) { return add_block(values.data(), block, sum, map); };
  return filch::parallel_reduce(filch::Blocked{0, values.size()}, T{}, body, std::plus{});
}

template <class T, class Map>
T sum_of(Tbb, std::span<const T> values, Map map) {
  const auto body = [=](const auto& block, T sum) { return add_block(values.data(), block, sum, map); };
  return tbb::parallel_reduce(tbb::blocked_range<std::size_t>{0, values.size()}, T{}, body, std::plus{});
}

#if FILCH_BENCH_OPENMP
template <class T, class Map>
T sum_of(OpenMp, std::span<const T> values, Map map) {
  T sum{};
#pragma omp parallel for simd schedule(static) reduction(+ : sum)
  for (std::size_t i = 0; i < values.size(); ++i) sum += map(values[i]);
  return sum;
}
#endif

template <class T, class Map>
T sum_of(Serial, std::span<const T> values, Map map) {
  return add_block(values.data(), filch::Blocked{0, values.size()}, T{}, map);
}

/// An inclusive scan with an `op` whose identity is zero.
template <class T, class Op>
void scan(Filch, std::span<const T> values, T* out, Op op) {
  filch::parallel_inclusive_scan(values, out, op);
}

template <class T, class Op>
void scan(Tbb, std::span<const T> values, T* out, Op op) {
  const auto body = [=](const auto& block, T sum, bool is_final) {
    for (std::size_t i = block.begin(), end = block.end(); i != end; ++i) {
      sum = op(sum, values[i]);
      if (is_final) out[i] = sum;
    }
    return sum;
  };
  tbb::parallel_scan(tbb::blocked_range<std::size_t>{0, values.size()}, T{}, body, op);
}

template <class T, class Op>
void scan(StdPar, std::span<const T> values, T* out, Op op) {
  std::inclusive_scan(std::execution::par, values.begin(), values.end(), out, op, T{});
}

template <class T, class Op>
void scan(Serial, std::span<const T> values, T* out, Op op) {
  std::inclusive_scan(values.begin(), values.end(), out, op);
}

}  // namespace bench
