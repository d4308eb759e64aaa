// Stands in for runtime/filch/detail/probe.hpp. Probes decide nothing, and would only multiply the
// executions.
#pragma once

#include <filch/detail/ledger.hpp>

namespace filch::detail {

inline void count_activity(Counter /*counter*/) noexcept {}

}  // namespace filch::detail
