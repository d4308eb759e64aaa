// A deque's bookkeeping, under its lock.
#include <filch/detail/deque.hpp>

#include <algorithm>
#include <filch/detail/scope.hpp>

#include "segment_store.hpp"

namespace filch::detail {
namespace {

// A shared cell costs its owner a lock, and a private one may cost a thief a heavy barrier. So the reserve
// jumps up when a thief has needed the barrier, and halves whenever the owner has taken back many cells in a
// row.
constexpr std::uint8_t least_reserve = 1;
constexpr std::uint8_t unstolen_per_halving = 32;

/// Bounds the time that one step holds the lock.
constexpr std::size_t most_retracted = 64;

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

}  // namespace filch::detail
