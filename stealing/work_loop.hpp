#pragma once

#include <filch/detail/ledger.hpp>
#include <filch/detail/worker.hpp>

namespace filch::detail {

/// The life of one of a ForkJoinPool's own threads: search, run, sleep. It starts with a place, as a
/// searcher.
void run_work_loop(Worker& worker, Tally& tally) noexcept;

}  // namespace filch::detail
