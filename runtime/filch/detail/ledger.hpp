// A pool's counters. They give its stats, and tell when it has nothing left to do, without a contended write.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <filch/activity.hpp>
#include <filch/detail/stripes.hpp>
#include <filch/detail/sync.hpp>
#include <filch/stats.hpp>

namespace filch::detail {

enum class Counter : std::uint8_t {
  submitted,
  held,      ///< Like a submission it keeps the pool open until `finished`, but it is not in the stats.
  finished,  ///< Nothing more happens for one submission or hold.
  completed,
  failed,
  cancelled,
  rejected,
  started,  ///< A run began.
  stopped,  ///< A run ended.
  // The rest are those of Activity.
  steals,
  failed_steals,
  wakes,
  futex_waits,
  futex_wakes,
  membarriers,
  yields,
};

/// One worker's counters, or those that some outside threads share.
class alignas(128) Tally {
 public:
  [[gnu::always_inline]] void add(Counter counter) noexcept {
    if (is_shared_) {
      add_shared(counter);
    } else {
      Atomic<std::uint64_t>& count = counts_[static_cast<std::size_t>(counter)];
      // Relaxed: only this thread writes. Release: pairs with the loads in Ledger::sum().
      count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }
  }

  /// As `add`, for a tally that is known to be shared.
  [[gnu::always_inline]] void add_shared(std::same_as<Counter> auto... counters) noexcept {
    (counts_[static_cast<std::size_t>(counters)].fetch_add(1), ...);
  }

  /// Orders the counts so far before the caller's next sequentially consistent load.
  void flush() noexcept {
    if (!is_shared_) counts_[static_cast<std::size_t>(Counter::finished)].fetch_add(0);
  }

 private:
  friend class Ledger;
  bool is_shared_ = true;
  std::array<Atomic<std::uint64_t>, static_cast<std::size_t>(Counter::yields) + 1> counts_{};
  Atomic<bool> is_leased_{false};
  Tally* next_ = nullptr;
};

class Ledger {
 public:
  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger();

  /// The tally for a thread that has none of its own.
  Tally& shared() noexcept { return shared_.own(); }

  /// A tally for one worker alone, until `give_back`.
  Tally& lease();
  static void give_back(Tally& tally) noexcept { tally.is_leased_.store(false); }

  /// Whether every submission and hold was finished at some instant during the call.
  [[nodiscard]] bool balanced() const noexcept;

  /// The counters, `queued` and `active`.
  [[nodiscard]] Stats stats() const noexcept;
  [[nodiscard]] Activity activity() const noexcept;

 private:
  [[nodiscard]] std::uint64_t sum(Counter counter) const noexcept;

  Stripes<Tally> shared_;
  Atomic<Tally*> leased_{nullptr};
};

}  // namespace filch::detail
