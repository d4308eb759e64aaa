// "Will it scale?": the work and span of a fork/join computation, measured on one thread.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <filch/detail/usage.hpp>
#include <filch/duration.hpp>
#include <functional>
#include <string>

namespace filch {

struct ProfileOptions {
  /// What it takes to move a task to another core. It counts only in `burdened_span`.
  Duration steal_cost = std::chrono::microseconds(2);
  /// Measures the computation; empty means the steady clock. One that counts operations gives exact results.
  std::function<std::chrono::nanoseconds()> clock = {};
};

/// Bounds on a speed-up over one core, as far as the computation's shape decides. Memory bandwidth, locks and
/// shared cache lines can hold a machine below both.
struct SpeedUp {
  double least;
  double most;
};

struct Profile {
  std::chrono::nanoseconds work{};           ///< The time on one core.
  std::chrono::nanoseconds span{};           ///< The longest chain of steps that depend on each other.
  std::chrono::nanoseconds burdened_span{};  ///< The same if every fork were stolen.
  std::uint64_t forks = 0;                   ///< Pieces of loops count too.
  /// False if work went unmeasured: tasks were submitted, or another thread took forks while the caller
  /// slept.
  bool is_complete = true;

  /// Work ÷ span: the most cores that the computation can keep busy.
  [[nodiscard]] double parallelism() const noexcept;
  /// Throws std::invalid_argument for fewer than one core.
  [[nodiscard]] SpeedUp speed_up(int cores) const;
  /// The figures, and a table of speed-ups for 2 to 128 cores.
  [[nodiscard]] std::string to_string() const;
};

namespace detail {
Profile run_profiled(const std::function<void()>& f, const ProfileOptions& options);
}

/// Calls `f` once, on this thread, as if in a pool of 128, and measures the forks, groups, algorithms,
/// pipelines and graphs in it. A fork runs only when it is waited for, so `f` must not wait for one by other
/// means. What `f` throws is passed on.
template <std::invocable F>
[[nodiscard]] Profile profile(F&& f, const ProfileOptions& options = {}) {
  return detail::run_profiled([&] { static_cast<void>(f()); }, options);
}

FILCH_USAGE(profile, "takes f(); wrap the computation in a lambda");

}  // namespace filch
