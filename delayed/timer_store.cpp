#include <filch/detail/timer_store.hpp>

#include <filch/detail/os.hpp>
#include <new>

namespace filch::detail {

/// Or one timer that comes and goes would map a page each time.
constexpr std::size_t requests_per_page = 1024;

/// The start of a huge page.
struct alignas(64) TimerStore::Page {
  struct FreeBlock {
    FreeBlock* next;
  };

  [[nodiscard]] bool is_full() const noexcept {
    return free == nullptr && untouched + block_size > os::huge_page_bytes;
  }

  Ref<TimerStore> store;
  std::size_t block_size;
  std::uint32_t fork_generation = os::fork_generation;
  std::size_t in_use = 0;
  std::size_t untouched = sizeof(Page);
  FreeBlock* free = nullptr;
  Page* previous = nullptr;
  Page* next = nullptr;
};

void TimerStore::list(Page& page) noexcept {
  page.previous = nullptr;
  page.next = std::exchange(roomy_[page.block_size / alignment], &page);
  if (page.next != nullptr) page.next->previous = &page;
}

void TimerStore::unlist(Page& page) noexcept {
  (page.previous != nullptr ? page.previous->next : roomy_[page.block_size / alignment]) = page.next;
  if (page.next != nullptr) page.next->previous = page.previous;
}

void* TimerStore::allocate(std::size_t size) {
  const Lock lock(mutex_);
  if (roomy_[size / alignment] == nullptr) {
    if (++requests_without_room_ % requests_per_page != 0) return nullptr;
    list(*::new (os::map_huge_page()) Page{Ref(this), size});
  }
  Page& page = *roomy_[size / alignment];
  void* block = page.free;
  if (block != nullptr) {
    page.free = page.free->next;
  } else {
    block = reinterpret_cast<std::byte*>(&page) + std::exchange(page.untouched, page.untouched + size);
  }
  ++page.in_use;
  if (page.is_full()) unlist(page);
  return block;
}

/// True if the page is now empty and in no list.
bool TimerStore::take_back(Page& page, void* block) noexcept {
  const Lock lock(mutex_);
  if (page.is_full()) list(page);
  page.free = ::new (block) Page::FreeBlock{page.free};
  if (--page.in_use != 0) return false;
  unlist(page);
  return true;
}

void TimerStore::deallocate(void* block) noexcept {
  auto* page = reinterpret_cast<Page*>(reinterpret_cast<std::uintptr_t>(block) & ~(os::huge_page_bytes - 1));
  // In the child of a fork(), the lock may be held for ever.
  if (page->fork_generation != os::fork_generation || !page->store->take_back(*page, block)) return;
  page->~Page();
  os::unmap_huge_page(page);
}

}  // namespace filch::detail
