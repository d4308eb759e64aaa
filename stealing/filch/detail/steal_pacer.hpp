#pragma once

#include <chrono>

namespace filch::detail {

/// How long one thread lets a new offer age before it steals. A steal delays both threads by a few dozen
/// cache misses, whose cost differs tenfold between machines and even between cores, so work that its owner
/// will have finished by then is best left alone.
class StealPacer {
 public:
  using Nanoseconds = std::chrono::nanoseconds;

  /// Short while this thread's hauls have been worth their cost.
  [[nodiscard]] Nanoseconds idle_delay() const noexcept { return idle_delay_; }
  /// What a waiter finds is mostly the last scraps of the work that it waits for.
  [[nodiscard]] Nanoseconds waiter_delay() const noexcept { return 2 * cost_; }

  /// Whether to go straight back to the last victim. Tiny tasks are better left to pile up.
  [[nodiscard]] bool was_worthwhile() const noexcept { return was_worthwhile_; }

  void record_claim(Nanoseconds took) noexcept {
    const Nanoseconds cost = claims_per_steal * (took - claim_without_misses);
    cost_ = (7 * cost_ + (cost < least_cost ? least_cost : cost < most_cost ? cost : most_cost)) / 8;
  }

  void record_haul(Nanoseconds took) noexcept {
    was_worthwhile_ = took >= cost_;
    idle_delay_ = (3 * idle_delay_ + (!was_worthwhile_ ? cost_ * 3 / 2 : Nanoseconds())) / 4;
  }

 private:
  static constexpr int claims_per_steal = 12;
  static constexpr Nanoseconds claim_without_misses{100};
  static constexpr Nanoseconds least_cost{400};
  static constexpr Nanoseconds most_cost{5000};

  Nanoseconds cost_{1000};
  Nanoseconds idle_delay_{500};
  bool was_worthwhile_ = true;
};

}  // namespace filch::detail
