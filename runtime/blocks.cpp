#include <filch/detail/blocks.hpp>

#include <algorithm>
#include <filch/detail/mutex.hpp>
#include <filch/detail/prefetch.hpp>
#include <filch/detail/stripes.hpp>
#include <memory>

#include "sanitizers.hpp"

namespace filch::detail {
namespace {

static_assert(BlockCache::shelf_for(BlockCache::largest) + 1 == BlockCache::shelves);

// A block that is kept would hide its use after free.
#if FILCH_TSAN || FILCH_ASAN
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

constexpr std::size_t depot_bytes = std::size_t{512} << 10U;

/// Blocks of one size, on their way from the caches that have too many to those that have none.
struct alignas(128) Depot {
  // Relaxed: only a hint, which spares threads that all allocate a write to this line for every block.
  [[nodiscard]] bool is_stocked() const noexcept { return has_any.load(std::memory_order_relaxed); }
  void note_stock() noexcept { has_any.store(count != 0, std::memory_order_relaxed); }

  Mutex mutex;
  Atomic<bool> has_any{false};
  std::size_t count = 0;
  std::array<void*, depot_bytes / BlockCache::smallest> blocks{};
};

struct SharedCache {
  Mutex mutex;
  BlockCache cache;
};

constinit std::array<Depot, BlockCache::shelves> depots{};
constinit Stripes<SharedCache> shared_caches;

/// Moves a batch, as far as `to` stays within `limit`.
void move_batch(auto& from, auto& to, std::size_t limit) noexcept {
  const std::size_t moved = std::min({BlockCache::batch, from.count, limit - to.count});
  from.count -= moved;
  std::copy_n(from.blocks.data() + from.count, moved, to.blocks.data() + to.count);
  to.count += moved;
}

void free_down_to(auto& shelf, std::size_t kept) noexcept {
  while (shelf.count > kept) ::operator delete(shelf.blocks[--shelf.count]);
}

}  // namespace

bool BlockCache::restock(std::size_t index) noexcept {
  if (!depots[index].is_stocked()) return false;
  const Lock lock(depots[index].mutex);
  move_batch(depots[index], shelves_[index], batch);
  depots[index].note_stock();
  return shelves_[index].count != 0;
}

void BlockCache::prefetch(std::size_t size) const noexcept {
  constexpr std::size_t lead = 4;
  const Shelf& shelf = shelves_[shelf_for(size)];
  if (shelf.count >= lead) prefetch_for_write(shelf.blocks[shelf.count - lead], size);
}

void BlockCache::pass_on(std::size_t index) noexcept {
  {
    const Lock lock(depots[index].mutex);
    move_batch(shelves_[index], depots[index], depot_bytes / (smallest << index));
    depots[index].note_stock();
  }
  free_down_to(shelves_[index], batch);
}

void BlockCache::clear() noexcept {
  for (Shelf& shelf : shelves_) free_down_to(shelf, 0);
}

void* SharedBlocks::obtain(std::size_t size) {
  if (!is_sanitized) {
    SharedCache& shared = shared_caches.own();
    const Lock lock(shared.mutex);
    shared.cache.prefetch(size);
    if (void* block = shared.cache.try_obtain(size)) return block;
  }
  // Outside the lock, as a new-handler may free blocks.
  return BlockCache::allocate(size);
}

void SharedBlocks::recycle(void* block, std::size_t size) noexcept {
  if (is_sanitized) return ::operator delete(block);
  SharedCache& shared = shared_caches.own();
  const Lock lock(shared.mutex);
  shared.cache.recycle(block, size);
}

void SharedBlocks::clear() noexcept {
  for (SharedCache& shared : shared_caches) {
    const Lock lock(shared.mutex);
    shared.cache.clear();
  }
  for (Depot& depot : depots) {
    const Lock lock(depot.mutex);
    free_down_to(depot, 0);
    depot.note_stock();
  }
}

void SharedBlocks::repair_after_fork() noexcept {
  const auto repair = [](auto& store) {
    if (store.mutex.try_lock()) return store.mutex.unlock();
    std::construct_at(&store);
  };
  for (SharedCache& shared : shared_caches) repair(shared);
  for (Depot& depot : depots) repair(depot);
}

}  // namespace filch::detail
