#include <filch/detail/ledger.hpp>

#include <algorithm>
#include <utility>

namespace filch::detail {

Ledger::~Ledger() {
  for (Tally* tally = leased_.load(); tally != nullptr;) delete std::exchange(tally, tally->next_);
}

Tally& Ledger::lease() {
  for (Tally* tally = leased_.load(); tally != nullptr; tally = tally->next_) {
    if (!tally->is_leased_.load() && !tally->is_leased_.exchange(true)) return *tally;
  }
  auto* tally = new Tally;
  tally->is_shared_ = false;
  tally->is_leased_.store(true);
  while (!leased_.compare_exchange_weak(tally->next_, tally)) {
  }
  return *tally;
}

std::uint64_t Ledger::sum(Counter counter) const noexcept {
  const auto index = static_cast<std::size_t>(counter);
  std::uint64_t total = 0;
  for (const Tally& tally : shared_) total += tally.counts_[index].load();
  for (const Tally* tally = leased_.load(); tally != nullptr; tally = tally->next_) {
    total += tally->counts_[index].load();
  }
  return total;
}

// Counters only rise, so ends that are read before beginnings can match them only if they truly did.
bool Ledger::balanced() const noexcept {
  const std::uint64_t finished = sum(Counter::finished);
  return finished == sum(Counter::submitted) + sum(Counter::held);
}

Stats Ledger::stats() const noexcept {
  Stats stats;
  stats.completed = sum(Counter::completed);
  stats.failed = sum(Counter::failed);
  stats.cancelled = sum(Counter::cancelled);
  stats.rejected = sum(Counter::rejected);
  // Starts are read before stops, so that `active` is never more than was true.
  const std::uint64_t started = sum(Counter::started);
  stats.active = started - std::min(started, sum(Counter::stopped));
  stats.submitted = sum(Counter::submitted);
  const std::uint64_t open =
      stats.submitted - stats.completed - stats.failed - stats.cancelled - stats.rejected;
  stats.queued = open - std::min(open, stats.active);
  return stats;
}

Activity Ledger::activity() const noexcept {
  return {.steals = sum(Counter::steals),
          .failed_steals = sum(Counter::failed_steals),
          .wakes = sum(Counter::wakes),
          .futex_waits = sum(Counter::futex_waits),
          .futex_wakes = sum(Counter::futex_wakes),
          .membarriers = sum(Counter::membarriers),
          .yields = sum(Counter::yields)};
}

}  // namespace filch::detail
