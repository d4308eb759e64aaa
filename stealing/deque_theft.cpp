// What threads other than its owner do to a deque.
#include <filch/detail/deque.hpp>

#include <algorithm>
#include <filch/detail/scope.hpp>

#include "completion.hpp"
#include "errand.hpp"
#include "segment.hpp"

namespace filch::detail {

/// The cells that a waiter looks at under the lock.
constexpr std::size_t waiter_reach = 64;

Cell* Deque::find_awaited(const void* awaited) noexcept {
  // Skip the cells below the outermost errand that `awaited` waits for.
  const std::uint64_t oldest = Segment::position(oldest_);
  const Errand* outermost = nullptr;
  for (const Errand* errand = errands_; errand != nullptr; errand = errand->outer) {
    if (errand->is_awaited_by(awaited)) outermost = errand;
    if (errand->base <= oldest) break;
  }
  Cell* cell = oldest_;
  if (outermost != nullptr && outermost->base > oldest) {
    const std::uint64_t base = std::min(outermost->base, Segment::position(split_));
    Segment* segment = current_;
    while (segment->older != nullptr && segment->older->first_position + Segment::size > base)
      segment = segment->older;
    cell = segment->begin() + (base - std::min(base, segment->first_position));
  }
  for (std::size_t reach = waiter_reach; cell != split_ && reach != 0; cell = Segment::after(cell), --reach) {
    if (!cell->is_open()) continue;
    if (cell->scope() == awaited) return cell;
    const Errand* errand = outermost != nullptr ? Errand::covering(errands_, *cell) : nullptr;
    if (errand != nullptr && errand->is_awaited_by(awaited)) return cell;
  }
  // What the waiter needs may be private; the owner's next step then shares it.
  if (outermost != nullptr && may_hide_) set_trap();
  return nullptr;
}

Haul Deque::steal(Offer seen, const void* awaited, std::size_t most, Errand& errand) noexcept {
  const Lock lock(mutex_);
  if (open_ == 0 || offer().epoch() != seen.epoch()) return {};
  while (!oldest_->is_open()) oldest_ = Segment::after(oldest_);
  Cell* cell = awaited != nullptr ? find_awaited(awaited) : oldest_;
  if (cell == nullptr) return {};

  errand.descend(Errand::covering(errands_, *cell), *cell);
  Haul haul{.scope = cell->scope()};
  if (haul.scope == nullptr) {
    take(*cell);
    Completion(*cell).start(errand.runner);
    haul.cells = cell;
  } else {
    // The oldest comes last in the haul.
    const auto share = std::min(static_cast<std::ptrdiff_t>(most), (haul.scope->shared_count() + 1) / 2);
    std::ptrdiff_t count = 0;
    do {
      take_into(haul, *cell);
      cell = Segment::after(cell);
    } while (++count < share && cell != split_ && cell->scope() == haul.scope);
    haul.scope->count_shared(-count);
  }
  unstolen_ = 0;
  if (may_hide_ && open_ <= reserve_) set_trap();
  advertise();
  return haul;
}

bool Deque::pin() noexcept {
  const Lock lock(mutex_);
  ++pins_;
  if (may_hide_) set_trap();
  return may_hide_;
}

void Deque::expose() noexcept {
  const Lock lock(mutex_);
  // A pinned owner does not start hiding, so it has either stopped, or has not been here since pin().
  if (!may_hide_) return;
  // Acquire: pairs with the release in move_top().
  publish(std::min(top_.load(std::memory_order_acquire), current_->end() - 1));
  may_hide_ = false;
  reserve_ = most_reserve;
  advertise();
}

void Deque::unpin() noexcept {
  const Lock lock(mutex_);
  --pins_;
}

void Deque::force_open() noexcept {
  {
    const Lock lock(mutex_);
    if (pins_ != 0 || !may_hide_) return;
    ++pins_;
    set_trap();
  }
  heavy_barrier();
  expose();
  unpin();
}

bool Deque::claim_exposed(Cell& cell) noexcept {
  for (;; yield_cpu()) {
    const Lock lock(mutex_);
    // The owner had lowered its top to look at a cell when the deque was exposed. Its next step shares it.
    if (Segment::position(&cell) >= Segment::position(split_)) continue;
    const bool is_mine = take(cell);
    advertise();
    return is_mine;
  }
}

Haul Deque::claim_exposed(Scope& scope, std::size_t most) noexcept {
  const Lock lock(mutex_);
  const Haul haul = gather(scope, SIZE_MAX, most);
  advertise();
  return haul;
}

void Deque::release_stolen(Haul haul) noexcept {
  const Lock lock(mutex_);
  bury(haul);
}

}  // namespace filch::detail
