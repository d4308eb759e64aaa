#pragma once

#include <chrono>
#include <cstdint>

namespace filch::detail {

/// Each poll takes a cache line from the producer, so a stream of tasks is best left to build up between
/// polls. A producer that waits for its tasks would only be delayed, so a pause that gathers few is rarely
/// tried again.
class PollPacer {
 public:
  static constexpr std::chrono::microseconds pause{4};

  /// How long to pause between polls, given how many tasks came in a row since the last call.
  std::chrono::nanoseconds pause_after(std::uint64_t streak) noexcept {
    constexpr std::uint64_t worthwhile = 48, streaks_between_trials = 64;
    if (is_pausing_) {
      is_pausing_ = streak >= worthwhile;
    } else if (streak > 1) {
      is_pausing_ = streak >= worthwhile || ++short_streaks_ % streaks_between_trials == 0;
    }
    return is_pausing_ ? pause : std::chrono::nanoseconds();
  }

 private:
  bool is_pausing_ = false;
  std::uint64_t short_streaks_ = 0;
};

}  // namespace filch::detail
