#include "thief.hpp"

#include <filch/detail/probe.hpp>

#include "fork_join_core.hpp"

namespace filch::detail {
namespace {

using namespace std::chrono_literals;

/// Each look at a deque costs its owner a cache miss, so looks at offers that keep vanishing get rarer.
constexpr int most_backoff = 8;

/// How long an owner has to answer the trap before its deque is forced open.
constexpr std::chrono::nanoseconds owner_grace = 10us;

/// A waiter is refused again and again by a deque of strangers' tasks, and each try takes the deque's lock.
constexpr std::chrono::nanoseconds least_retry_delay = 500ns;

constexpr std::size_t most_per_steal = 32;

}  // namespace

std::size_t Thief::random_below(std::size_t bound) noexcept {
  worker_.random_ = worker_.random_ * 6364136223846793005U + 1442695040888963407U;
  return (worker_.random_ >> 32U) * bound >> 32U;
}

std::chrono::nanoseconds Thief::delay() const noexcept { return worker_.pacer_.delay(awaited_ != nullptr); }

bool Thief::take(Worker& victim, Offer offer, std::size_t most) noexcept {
  if (!offer.has_open()) return false;
  errand_.runner = &worker_;
  errand_.is_outermost = awaited_ == nullptr;
  errand_.float_mode.reset();
  haul_ = victim.steal(offer, awaited_, most, errand_);
  if (&victim != &worker_) count_activity(haul_ ? Counter::steals : Counter::failed_steals);
  victim_ = haul_ ? &victim : nullptr;
  return static_cast<bool>(haul_);
}

void Thief::choose_victim(std::chrono::nanoseconds elapsed) noexcept {
  // The lead has every other turn: what it stole may have been stolen from it in turn.
  if (lead_ != nullptr && std::exchange(follows_lead_, !follows_lead_)) {
    offer_ = lead_->offer();
    if (offer_.has_open()) victim_ = lead_;
  }
  const std::span<Worker* const> workers = worker_.pool().roster().workers();
  bool saw_hidden = false;
  for (std::size_t left = workers.size(), index = random_below(left); left != 0 && victim_ == nullptr;
       --left) {
    offer_ = workers[index]->offer();
    if (offer_.has_open()) victim_ = workers[index];
    saw_hidden = saw_hidden || offer_.may_hide();
    index = index + 1 == workers.size() ? 0 : index + 1;
  }
  if (victim_ != nullptr) {
    const bool is_old =
        victim_ == worker_.trusted_victim_ && offer_.epoch() == worker_.trusted_offer_.epoch();
    ripe_at_ = is_old && worker_.pacer_.was_worthwhile() ? elapsed : elapsed + delay();
  }
  if (victim_ != nullptr || !saw_hidden) {
    force_at_ = 0ns;
  } else if (force_at_ == 0ns) {
    force_at_ = elapsed + owner_grace;
  } else if (elapsed >= force_at_) {
    force_hidden();
    force_at_ = 0ns;
  }
}

bool Thief::try_steal(std::chrono::nanoseconds elapsed) noexcept {
  if (victim_ == nullptr && elapsed >= ripe_at_) choose_victim(elapsed);
  if (victim_ == nullptr || elapsed < ripe_at_) return false;
  Worker& victim = *std::exchange(victim_, nullptr);
  const Offer offer = victim.offer();
  if (!offer.has_open() || offer.epoch() != offer_.epoch()) {
    count_activity(Counter::failed_steals);
    worker_.pacer_.record_miss(awaited_ != nullptr);
    backoff_ = std::min(backoff_ + 1, most_backoff);
    ripe_at_ = elapsed + backoff_ * delay();
    return false;
  }
  const ForkJoinCore& pool = worker_.pool();
  const auto start = std::chrono::steady_clock::now();
  victim.prefetch();
  if (awaited_ == nullptr) pool.places().prefetch();
  // This comes after the offer was seen, and so after its owner took a place.
  if (awaited_ == nullptr && pool.places().is_crowded()) return false;
  const bool has_haul = take(victim, offer, pool.options().async_mode ? 1 : most_per_steal);
  stolen_at_ = std::chrono::steady_clock::now();
  worker_.pacer_.record_claim(*stolen_at_ - start);
  worker_.trusted_victim_ = has_haul ? &victim : nullptr;
  worker_.trusted_offer_ = offer;
  if (!has_haul) ripe_at_ = elapsed + std::max(delay(), least_retry_delay);
  return has_haul;
}

bool Thief::try_take_newest() noexcept {
  haul_ = worker_.claim_newest(nullptr);
  if (!haul_) return false;
  victim_ = &worker_;
  errand_.is_outermost = true;
  errand_.lineage = {haul_.scope};
  return true;
}

void Thief::run(std::size_t budget) noexcept {
  const Probe::Detour detour;
  Probe::on_task();
  std::optional<Probe::Run> probed;
  if (Probe& probe = worker_.pool().probe(); probe.is_on()) probed.emplace(probe, Probe::Work::forks);
  worker_.run(haul_, *victim_, errand_, budget);
  if (stolen_at_)
    worker_.pacer_.record_haul(awaited_ != nullptr, std::chrono::steady_clock::now() - *stolen_at_);
}

bool Thief::try_relieve_guest() noexcept {
  const std::span<Worker* const> workers = worker_.pool().roster().workers();
  Worker& victim = *workers[random_below(workers.size())];
  return victim.is_for_guests_ && !victim.is_leased_.load() &&
         (try_steal_one(victim) || (victim.force_open(), try_steal_one(victim)));
}

void Thief::force_hidden() noexcept {
  for (Worker* worker : worker_.pool().roster().workers()) {
    const Offer offer = worker->offer();
    if (offer.may_hide() && !offer.has_open()) worker->force_open();
  }
}

}  // namespace filch::detail
