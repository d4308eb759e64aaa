// A parallel loop over indices on each runtime.
#pragma once

#include <filch/parallel.hpp>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <cstddef>

#if FILCH_BENCH_TASKFLOW
#include <taskflow/taskflow.hpp>
// After the header above, which it needs.
#include <taskflow/algorithm/for_each.hpp>
#endif

#include "harness/runtimes.hpp"

namespace bench {

/// Whether all of a loop's items cost the same. OpenMP and Taskflow ask to be told.
enum class Cost { even, uneven };

/// Calls `body(i)` for each i below `count`.
template <class Body>
void for_each_index(Filch, std::size_t count, Body body, Cost = Cost::even) {
  filch::parallel_for(0, count, body);
}

template <class Body>
void for_each_index(Tbb, std::size_t count, Body body, Cost = Cost::even) {
  tbb::parallel_for(tbb::blocked_range<std::size_t>{0, count}, [body](const auto& block) {
    for (std::size_t i = block.begin(), end = block.end(); i != end; ++i) body(i);
  });
}

#if FILCH_BENCH_OPENMP
template <class Body>
void for_each_index(OpenMp, std::size_t count, Body body, Cost cost = Cost::even) {
  if (cost == Cost::even) {
#pragma omp parallel for schedule(static) firstprivate(body)
    for (std::size_t i = 0; i < count; ++i) body(i);
  } else {
#pragma omp parallel for schedule(dynamic) firstprivate(body)
    for (std::size_t i = 0; i < count; ++i) body(i);
  }
}
#endif

#if FILCH_BENCH_TASKFLOW
template <class Body>
void for_each_index(Taskflow, std::size_t count, Body body, Cost cost = Cost::even) {
  const tf::IndexRange<std::size_t> indices{0, count, 1};
  const auto run_block = [body](const tf::IndexRange<std::size_t>& block) {
    for (std::size_t i = block.begin(), end = block.end(); i != end; ++i) body(i);
  };
  tf::Taskflow flow;
  if (cost == Cost::even) {
    flow.for_each_by_index(indices, run_block);
  } else {
    flow.for_each_by_index(indices, run_block, tf::DynamicPartitioner{});
  }
  Taskflow::executor->corun(flow);
}
#endif

template <class Body>
void for_each_index(Serial, std::size_t count, Body body, Cost = Cost::even) {
  for (std::size_t i = 0; i < count; ++i) body(i);
}

}  // namespace bench
