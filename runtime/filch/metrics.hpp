#pragma once

#include <functional>
#include <string>
#include <vector>

namespace filch {

namespace detail {
class ExecutorFront;
}

/// From now on `pool` keeps histograms of queue wait, run time and timer lateness. That costs a task four
/// readings of the clock, and one from `execute` an allocation.
void keep_histograms(detail::ExecutorFront& pool);

/// The pools' metrics in Prometheus's text format, under Micrometer's `executor_*` names, labelled with each
/// pool's name. A name that repeats gets a number, as in "io#2".
[[nodiscard]] std::string prometheus_text(
    const std::vector<std::reference_wrapper<const detail::ExecutorFront>>& pools);

[[nodiscard]] inline std::string prometheus_text(const detail::ExecutorFront& pool) {
  return prometheus_text(std::vector{std::cref(pool)});
}

}  // namespace filch
