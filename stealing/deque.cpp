// A deque's bookkeeping, and its owner's slow paths.
#include <filch/detail/deque.hpp>

#include <algorithm>
#include <filch/detail/scope.hpp>
#include <new>

#include "errand.hpp"
#include "segment_store.hpp"

namespace filch::detail {
namespace {

// A shared cell costs its owner a lock, and a private one may cost a thief a heavy barrier. So the reserve
// jumps up when a thief has needed the barrier, and halves whenever the owner has taken back many cells in a
// row.
constexpr std::uint8_t least_reserve = 1;
constexpr std::uint8_t unstolen_per_halving = 32;

// Bounds on the cells that one step looks at under the lock.
constexpr std::size_t most_retracted = 64;
constexpr std::size_t owner_reach = 128;

/// Changes scopes' counts of shared cells, with one write for each run of cells of the same scope.
class SharedCounts {
 public:
  SharedCounts() = default;
  SharedCounts(const SharedCounts&) = delete;
  SharedCounts& operator=(const SharedCounts&) = delete;
  ~SharedCounts() { add(nullptr, 0); }

  void add(Scope* scope, std::ptrdiff_t change) noexcept {
    if (scope != scope_) {
      if (scope_ != nullptr) scope_->count_shared(change_);
      scope_ = scope;
      change_ = 0;
    }
    change_ += change;
  }

 private:
  Scope* scope_ = nullptr;
  std::ptrdiff_t change_ = 0;
};

}  // namespace

Deque::Deque()
    : store_(std::make_unique<SegmentStore>(*this)),
      current_(store_->obtain()),
      split_(current_->begin()),
      reserve_(most_reserve) {
  top_.store(split_);
}

Deque::~Deque() {
  while (current_ != nullptr) store_->recycle(std::exchange(current_, current_->older));
  if (spare_ != nullptr) store_->recycle(spare_);
}

Deque& Deque::of(const Cell& cell) noexcept { return Segment::of(&cell).deque; }

// Steps under the lock.

void Deque::publish(Cell* end) noexcept {
  const bool had_none = open_ == 0;
  if (had_none) oldest_ = split_;
  SharedCounts counts;
  for (; split_ < end; ++split_) {
    if (!split_->is_dead()) ++current_->alive;
    if (!split_->is_open()) continue;
    ++open_;
    if (split_->scope() == nullptr) ++open_joined_;
    counts.add(split_->scope(), 1);
  }
  if (had_none && open_ != 0) ++epoch_;
}

// Half of the surplus at a time, so that the older cells stay in sight of waiters for long.
void Deque::retract() noexcept {
  SharedCounts counts;
  for (std::size_t count = std::min(most_retracted, (open_ - reserve_) / 2);
       count != 0 && split_ != current_->begin() && split_[-1].is_open(); --count) {
    --split_;
    --open_;
    if (split_->scope() == nullptr) --open_joined_;
    --current_->alive;
    counts.add(split_->scope(), -1);
  }
}

void Deque::trim() noexcept {
  for (Cell* last = Segment::before(split_); last != nullptr && last->is_dead();
       last = Segment::before(last)) {
    if (split_ == current_->begin()) {
      store_->recycle(std::exchange(current_, current_->older));
      current_->newer = nullptr;
    }
    split_ = last;
  }
  if (current_->is_on_huge_page && current_->older == nullptr && split_ == current_->begin()) [[unlikely]] {
    current_ = store_->downsize(current_);
    split_ = current_->begin();
  }
}

void Deque::set_trap() noexcept {
  // Relaxed: the owner sees these soon, and for certain after a heavy barrier.
  limit_.store(0, std::memory_order_relaxed);
  floor_.store(UINTPTR_MAX, std::memory_order_relaxed);
}

/// Returns whether the offer has become non-empty.
bool Deque::advertise() noexcept {
  Offer before;
  // Relaxed: it is written under the lock only.
  before.word_ = offer_.load(std::memory_order_relaxed);
  const Offer now(epoch_, open_ != 0, may_hide_);
  if (now == before) return false;
  if (!before.is_empty()) {
    // Release: pairs with the load in offer(). A thread that misses this sees work, and only looks in vain.
    offer_.store(now.word_, std::memory_order_release);
    return false;
  }
  // Sequentially consistent, like the load in Places::notify() that follows.
  offer_.store(now.word_);
  return !now.is_empty();
}

bool Deque::take(Cell& cell) noexcept {
  if (!cell.is_open()) return false;
  if (cell.scope() == nullptr) --open_joined_;
  cell.mark_taken();
  --open_;
  return true;
}

void Deque::take_into(Haul& haul, Cell& cell) noexcept {
  take(cell);
  cell.set_next(std::exchange(haul.cells, &cell));
}

void Deque::bury(Haul haul) noexcept {
  while (Cell* cell = haul.cells) {
    haul.cells = haul.scope != nullptr ? cell->next() : nullptr;
    cell->mark_dead();
    Segment& segment = Segment::of(cell);
    if (--segment.alive != 0 || &segment == current_) continue;
    if (&Segment::of(oldest_) == &segment) oldest_ = segment.newer->begin();
    segment.newer->older = segment.older;
    if (segment.older != nullptr) segment.older->newer = segment.newer;
    store_->recycle(&segment);
  }
}

void Deque::count_unstolen() noexcept {
  if (++unstolen_ % unstolen_per_halving == 0) reserve_ = std::max<std::uint8_t>(least_reserve, reserve_ / 2);
}

/// Takes the cells of `scope` among the newest `reach`. The oldest comes first in the haul.
Haul Deque::gather(Scope& scope, std::size_t reach, std::size_t most) noexcept {
  Haul haul{.scope = &scope};
  most = std::min(most, static_cast<std::size_t>(scope.shared_count()));
  std::size_t count = 0;
  std::size_t unseen = open_;
  for (Cell* cell = split_; count < most && unseen != 0 && reach != 0; --reach) {
    cell = Segment::before(cell);
    if (cell->is_open()) --unseen;
    if (cell->scope() != &scope) continue;
    take_into(haul, *cell);
    ++count;
  }
  if (count != 0) scope.count_shared(-static_cast<std::ptrdiff_t>(count));
  return haul;
}

// The owner's slow paths.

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
