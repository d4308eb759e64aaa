#include "roster.hpp"

#include <algorithm>

namespace filch::detail {
namespace {

/// Where the calling thread last found a free worker as a guest, in whichever pool.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::size_t last_guest_index = 0;

}  // namespace

Roster::~Roster() {
  for (Worker* worker : workers()) delete worker;
}

bool Roster::try_lease(Worker& worker, bool is_guest) noexcept {
  // Relaxed: a hint. Acquire: pairs with the release in give_back().
  return worker.is_for_guests_ == is_guest && !worker.is_leased_.load(std::memory_order_relaxed) &&
         !worker.is_leased_.exchange(true, std::memory_order_acquire);
}

Worker& Roster::lease(ForkJoinCore& pool, bool is_guest) {
  const std::span<Worker* const> known = workers();
  if (last_guest_index < known.size() && try_lease(*known[last_guest_index], is_guest))
    return *known[last_guest_index];
  for (std::size_t index = 0; index < known.size(); ++index) {
    if (!try_lease(*known[index], is_guest)) continue;
    if (is_guest) last_guest_index = index;
    return *known[index];
  }

  auto worker = std::make_unique<Worker>(pool, is_guest);
  const Lock lock(mutex_);
  const std::size_t size = size_.load();
  if (lists_.empty() || size == lists_.back().size()) {
    std::vector<Worker*> larger(2 * size + 8);
    std::ranges::copy(workers(), larger.begin());
    list_.store(lists_.emplace_back(std::move(larger)).data());
  }
  lists_.back()[size] = worker.get();
  size_.store(size + 1);
  if (is_guest) last_guest_index = size;
  return *worker.release();
}

bool Roster::has_work() const noexcept {
  return std::ranges::any_of(workers(), [](const Worker* worker) { return !worker->offer().is_empty(); });
}

Roster::Exposure::Exposure(std::span<Worker* const> exposed) noexcept : workers(exposed) {
  bool any_hides = false;
  for (Worker* worker : workers) any_hides = worker->pin() || any_hides;
  if (!any_hides) return;
  heavy_barrier();
  for (Worker* worker : workers) worker->expose();
}

Roster::Exposure::~Exposure() {
  for (Worker* worker : workers) worker->unpin();
}

}  // namespace filch::detail
