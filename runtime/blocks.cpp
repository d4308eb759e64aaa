#include <filch/detail/blocks.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <filch/detail/ledger.hpp>
#include <filch/detail/mutex.hpp>
#include <memory>

namespace filch::detail {
namespace {

constexpr std::size_t smallest_block = 64;
constexpr std::size_t batch = 32;
constexpr std::size_t depot_bytes = std::size_t{512} << 10U;

template <std::size_t Capacity>
struct alignas(128) Shelf {
  Mutex mutex;
  std::size_t count = 0;
  std::array<void*, Capacity> blocks{};

  void trim(std::size_t keep) noexcept {
    while (count > keep) ::operator delete(blocks[--count]);
  }

  /// Moves a batch to `other`, as far as that stays within `limit`.
  void pass_batch(auto& other, std::size_t limit) noexcept {
    const std::size_t moved = std::min({batch, count, limit - other.count});
    count -= moved;
    std::copy_n(blocks.data() + count, moved, other.blocks.data() + other.count);
    other.count += moved;
  }
};

/// The spare blocks of one size.
struct Store {
  std::array<Shelf<2 * batch>, Ledger::stripes> stripes;
  Shelf<depot_bytes / smallest_block> depot;
};

constexpr std::size_t class_of(std::size_t size) {
  return static_cast<std::size_t>(std::bit_width((size - 1) / smallest_block));
}

constinit std::array<Store, class_of(largest_block) + 1> stores{};

void for_each_shelf(auto visit) noexcept {
  for (Store& store : stores) {
    for (auto& stripe : store.stripes) visit(stripe);
    visit(store.depot);
  }
}

}  // namespace

void* obtain_block(std::size_t size) {
  Store& store = stores[class_of(size)];
  auto& stripe = store.stripes[Ledger::stripe()];
  {
    const Lock lock(stripe.mutex);
    if (stripe.count == 0) {
      const Lock depot_lock(store.depot.mutex);
      store.depot.pass_batch(stripe, batch);
    }
    if (stripe.count > 0) return stripe.blocks[--stripe.count];
  }
  return ::operator new(smallest_block << class_of(size));
}

void recycle_block(void* block, std::size_t size) noexcept {
  Store& store = stores[class_of(size)];
  auto& stripe = store.stripes[Ledger::stripe()];
  const Lock lock(stripe.mutex);
  if (stripe.count == stripe.blocks.size()) {
    {
      const Lock depot_lock(store.depot.mutex);
      stripe.pass_batch(store.depot, depot_bytes / (smallest_block << class_of(size)));
    }
    stripe.trim(batch);
  }
  stripe.blocks[stripe.count++] = block;
}

void free_spare_blocks() noexcept {
  for_each_shelf([](auto& shelf) {
    const Lock lock(shelf.mutex);
    shelf.trim(0);
  });
}

void repair_blocks_after_fork() noexcept {
  for_each_shelf([](auto& shelf) {
    if (shelf.mutex.try_lock()) return shelf.mutex.unlock();
    std::construct_at(&shelf);
  });
}

}  // namespace filch::detail
