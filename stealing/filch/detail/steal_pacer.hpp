#pragma once

#include <array>
#include <chrono>

namespace filch::detail {

/// How long one thread lets a new offer age before it steals. A steal delays both threads by a few dozen
/// cache misses, whose cost differs tenfold between machines and even between cores, so work that its owner
/// will have finished by then is best left alone.
class StealPacer {
 public:
  using Nanoseconds = std::chrono::nanoseconds;

  /// Short while this thread's hauls have been worth their cost. A waiter has a delay of its own, as what it
  /// finds is often the last scraps of the work that it waits for.
  [[nodiscard]] Nanoseconds delay(bool is_waiter) const noexcept { return delays_[is_waiter]; }

  /// Whether to go straight back to the last victim. Tiny tasks are better left to pile up.
  [[nodiscard]] bool was_worthwhile() const noexcept { return was_worthwhile_; }

  void record_claim(Nanoseconds took) noexcept {
    estimate_ = {};
    const Nanoseconds cost = claims_per_steal * (took - claim_without_misses);
    cost_ = (7 * cost_ + (cost < least_cost ? least_cost : cost < most_cost ? cost : most_cost)) / 8;
  }

  /// What the running haul would have saved its victim if it had been taken at once. For a brief haul, that
  /// says more than its own time does, which is mostly cache misses.
  void record_estimate(Nanoseconds saving) noexcept {
    if (estimate_ == Nanoseconds()) estimate_ = saving;
  }

  void record_haul(bool is_waiter, Nanoseconds took) noexcept {
    // An estimate from a loop's first elements can be far too low.
    was_worthwhile_ = took >= 4 * cost_ || (estimate_ != Nanoseconds() ? estimate_ : took) >= cost_;
    delays_[is_waiter] = (3 * delays_[is_waiter] + (!was_worthwhile_ ? 2 * cost_ : Nanoseconds())) / 4;
  }

  /// An offer was gone when the delay was over. Without another try now and then, a delay that is longer than
  /// every offer would stay so for ever.
  void record_miss(bool is_waiter) noexcept { delays_[is_waiter] -= delays_[is_waiter] / 64; }

 private:
  static constexpr int claims_per_steal = 12;
  static constexpr Nanoseconds claim_without_misses{100};
  static constexpr Nanoseconds least_cost{400};
  static constexpr Nanoseconds most_cost{5000};

  Nanoseconds cost_{1000};
  std::array<Nanoseconds, 2> delays_{Nanoseconds(500), Nanoseconds(2000)};
  Nanoseconds estimate_{};
  bool was_worthwhile_ = true;
};

}  // namespace filch::detail
