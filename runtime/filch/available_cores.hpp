#pragma once

namespace filch {

/// The CPUs that the calling thread may use: the smaller of its affinity mask and its cgroup quota, at
/// least 1.
[[nodiscard]] int available_cores();

}  // namespace filch
