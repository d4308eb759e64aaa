#pragma once

#include <filch/detail/sync.hpp>
#include <filch/duration.hpp>

namespace filch::detail {

/// One thread's place to sleep. It holds one permit, so an `unpark` that comes first is not lost.
class Parker {
 public:
  /// Takes the permit if it is there.
  bool try_take() {
    // Relaxed: a hint. Acquire: pairs with the release in unpark().
    return word_.load(std::memory_order_relaxed) == permit &&
           word_.exchange(empty, std::memory_order_acquire) == permit;
  }

  /// Waits for the permit and takes it; false if `deadline` came first.
  bool park(Deadline deadline = never) {
    std::uint32_t expected = empty;
    // Relaxed: the exchange below orders the permit.
    if (word_.compare_exchange_strong(expected, asleep, std::memory_order_relaxed)) {
      while (futex_wait(word_, asleep, deadline) && word_.load(std::memory_order_relaxed) == asleep) {
      }
    }
    // Acquire: pairs with the release in unpark().
    return word_.exchange(empty, std::memory_order_acquire) == permit;
  }

  /// Gives the permit. The parked thread may destroy the Parker as soon as it has it.
  void unpark() {
    // Release: pairs with the acquires in try_take() and park().
    if (word_.exchange(permit, std::memory_order_release) == asleep) futex_wake_one(word_);
  }

 private:
  static constexpr std::uint32_t empty = 0, asleep = 1, permit = 2;
  Futex word_{empty};
};

}  // namespace filch::detail
