#include <filch/detail/huge_blocks.hpp>

#include <array>
#include <filch/detail/os.hpp>
#include <new>

#include "sanitizers.hpp"

namespace filch::detail {

/// The start of a huge page. Blocks are cut from the rest, and come back to a list.
struct HugeBlocks::Page : Chained<Page> {
  struct FreeBlock {
    FreeBlock* next;
  };

  explicit Page(HugeBlocks& owner) noexcept
      : store(&owner), first_untouched(((sizeof(Page) - 1) / owner.block_size_ + 1) * owner.block_size_) {}

  [[nodiscard]] bool is_full() const noexcept {
    return free == nullptr && first_untouched + store->block_size_ > os::huge_page_bytes;
  }

  Ref<HugeBlocks> store;
  std::size_t first_untouched;
  const std::uint32_t fork_generation = os::fork_generation;
  std::size_t in_use = 0;
  FreeBlock* free = nullptr;
};

bool HugeBlocks::add_page() {
#if FILCH_ASAN
  return false;  // It would neither guard the blocks nor look for pointers in them.
#endif
  // Or one block that comes and goes would map a page each time.
  if (pages_ == 0 && (bytes_declined_ += block_size_) < os::huge_page_bytes / 8) return false;
  bytes_declined_ = 0;
  roomy_.push_back(*::new (spare_ != nullptr ? std::exchange(spare_, nullptr) : os::map_huge_page())
                       Page(*this));
  ++pages_;
  return true;
}

void* HugeBlocks::allocate() {
  const Lock lock(mutex_);
  if (roomy_.back() == nullptr && !add_page()) return nullptr;
  Page& page = *roomy_.back();
  void* block = page.free;
  if (block != nullptr) {
    page.free = page.free->next;
  } else {
    block = reinterpret_cast<std::byte*>(&page) + page.first_untouched;
    page.first_untouched += block_size_;
  }
  ++page.in_use;
  if (page.is_full()) roomy_.remove(page);
  return block;
}

void HugeBlocks::take_back(Page& page, void* block) noexcept {
  Ref<HugeBlocks> alive;
  std::array<void*, 2> unwanted{};
  {
    const Lock lock(mutex_);
    if (page.is_full()) roomy_.push_back(page);
    page.free = ::new (block) Page::FreeBlock{page.free};
    if (--page.in_use != 0) return;
    roomy_.remove(page);
    alive = std::move(page.store);
    unwanted[0] = std::exchange(spare_, &page);
    if (--pages_ == 0) unwanted[1] = std::exchange(spare_, nullptr);
  }
  for (void* memory : unwanted) {
    if (memory != nullptr) os::unmap_huge_page(memory);
  }
}

void HugeBlocks::deallocate(void* block) noexcept {
  auto* page = reinterpret_cast<Page*>(reinterpret_cast<std::uintptr_t>(block) & ~(os::huge_page_bytes - 1));
  // In the child of a fork(), the lock may be held for ever.
  if (page->fork_generation == os::fork_generation) page->store->take_back(*page, block);
}

}  // namespace filch::detail
