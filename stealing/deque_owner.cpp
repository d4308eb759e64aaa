// The slow paths of a deque's owner.
#include <filch/detail/deque.hpp>

#include <filch/detail/scope.hpp>
#include <new>

#include "errand.hpp"
#include "segment_store.hpp"

namespace filch::detail {

/// The cells that the owner looks at under the lock.
constexpr std::size_t owner_reach = 128;

/// Shares every cell, calls `step`, and decides afresh whether the owner may hide cells. `step` returns
/// whether the owner is on its way down the deque, in which case it hides some again.
template <class Step>
void Deque::edit_shared(Step step) noexcept {
  bool has_new_offer = false;
  {
    const Lock lock(mutex_);
    publish(top());
    const bool is_descending = step();
    trim();
    move_top(split_);
    // Whatever is pushed from here on descends from the errands in progress.
    for (Errand* errand = errands_; errand != nullptr && errand->base > Segment::position(split_);
         errand = errand->outer)
      errand->base = Segment::position(split_);
    may_hide_ = open_ > reserve_ && pins_ == 0 && has_heavy_barrier();
    if (may_hide_) {
      if (is_descending) retract();
      // Relaxed: only the owner reads them.
      limit_.store(address(current_->end()), std::memory_order_relaxed);
      floor_.store(address(split_), std::memory_order_relaxed);
    } else {
      set_trap();
    }
    has_new_offer = advertise();
  }
  if (has_new_offer) on_offer();
}

/// Calls `edit(top)`, which returns the new top, if `cell` is private. If this returns false, `edit_shared`
/// must follow.
template <class Edit>
bool Deque::edit_privately(Cell& cell, Edit edit) noexcept {
  Cell* end = top();
  // Relaxed: a hint, which saves shared cells the stores below.
  if (address(&cell) < floor_.load(std::memory_order_relaxed) || address(&cell) >= address(end)) return false;
  if (!lower_top(&cell)) {
    move_top(end);
    return false;
  }
  if (!push(edit(end) - 1)) share();
  return true;
}

bool Deque::bury_privately(Cell& cell) noexcept {
  return edit_privately(cell, [&](Cell* end) {
    cell.mark_dead();
    while (end != &cell && end[-1].is_dead()) --end;
    return end;
  });
}

void Deque::share() noexcept {
  edit_shared([] { return false; });
}

bool Deque::make_room() noexcept {
  try {
    if (spare_ == nullptr && top() + 1 == Segment::of(top()).end()) spare_ = store_->obtain();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool Deque::finish_push() noexcept {
  Cell* pushed = top() - 1;
  if (pushed + 1 != Segment::of(pushed).end()) {
    share();
    return true;
  }
  // No thief shares a segment's last cell, so it can be taken off while the next segment is found.
  move_top(pushed);
  if (!make_room()) {
    share();
    return false;
  }
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    publish(pushed + 1);
    spare_->older = current_;
    spare_->first_position = current_->first_position + Segment::size;
    current_ = current_->newer = std::exchange(spare_, nullptr);
    split_ = current_->begin();
    return false;
  });
  return true;
}

bool Deque::take_back(Cell& cell) noexcept {
  if (watcher_ != nullptr) return false;
  prefetch_for_write(&cell);
  bool is_mine = true;
  if (bury_privately(cell)) return true;
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    is_mine = take(cell);
    if (is_mine) {
      count_unstolen();
      bury({&cell});
    }
    return is_mine;
  });
  return is_mine;
}

bool Deque::claim(Cell& cell) noexcept {
  bool is_mine = true;
  if (edit_privately(cell, [&](Cell* end) { return cell.mark_taken(), end; })) return true;
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    is_mine = take(cell);
    if (is_mine) count_unstolen();
    return false;
  });
  return is_mine;
}

Haul Deque::claim_newest(Scope* scope) noexcept {
  Haul haul;
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    if (open_ == 0) return false;
    trim();
    Scope* newest = Segment::before(split_)->scope();
    if (newest != nullptr && (scope == nullptr || scope == newest)) {
      haul = gather(*newest, 1);
      count_unstolen();
    } else if (scope != nullptr) {
      haul = gather(*scope, owner_reach);
    }
    return false;
  });
  return haul;
}

Haul Deque::claim_newest_if(Scope& scope, bool (*test)(Cell&)) noexcept {
  Haul haul;
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    if (open_ == 0) return false;
    trim();
    Cell& newest = *Segment::before(split_);
    if (newest.scope() == &scope && test(newest)) haul = gather(scope, 1);
    return false;
  });
  return haul;
}

void Deque::release(Haul haul) noexcept {
  if (haul.scope == nullptr && bury_privately(*haul.cells)) return;
  edit_shared([&]() FILCH_REQUIRES(mutex_) {
    bury(haul);
    return true;
  });
}

void Deque::begin(Errand& errand) noexcept {
  const Lock lock(mutex_);
  // A joined cell that is here already belongs to an earlier task, which has passed its handle on.
  const bool has_no_strangers = errand.is_outermost && open_joined_ == 0 && top() == split_;
  errand.base = has_no_strangers ? 0 : Segment::position(top());
  errand.outer = std::exchange(errands_, &errand);
}

void Deque::begin_part(Errand& part) noexcept {
  const Lock lock(mutex_);
  if (errands_ != nullptr) {
    part.lineage = errands_->lineage;
    part.frames = errands_->frames;
  }
  part.base = Segment::position(top());
  part.outer = std::exchange(errands_, &part);
}

void Deque::end(Errand& errand) noexcept {
  const Lock lock(mutex_);
  errands_ = errand.outer;
}

void Deque::watch(ForkWatcher* watcher) noexcept {
  watcher_ = watcher;
  if (watcher == nullptr) return unpin();
  if (pin()) share();
}

}  // namespace filch::detail
