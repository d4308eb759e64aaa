// Where the pools tell what they do. The model checks replace this header.
#pragma once

#include <filch/detail/ledger.hpp>

namespace filch::detail {

/// Adds to a counter of Activity in the pool that the calling thread works for, if there is one.
void count_activity(Counter counter) noexcept;

}  // namespace filch::detail
