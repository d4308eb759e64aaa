// The calling thread's floating-point mode and stack, and advice about memory.
#include <pthread.h>
#include <sys/mman.h>

#include <cfenv>
#include <cstddef>
#include <filch/detail/float_mode.hpp>
#include <filch/detail/os.hpp>
#include <memory>
#include <new>

namespace filch::detail {

static_assert(sizeof(femode_t) <= sizeof(std::uint64_t));
#ifdef __x86_64__
static_assert(offsetof(femode_t, __control_word) == 0 && offsetof(femode_t, __mxcsr) == 4);
#endif

FloatMode FloatMode::current() noexcept {
  FloatMode mode;
#ifdef __x86_64__
  // Every loop asks. MXCSR also records which exceptions have happened, which is no part of the mode.
  std::uint16_t control_word = 0;
  asm volatile("fnstcw %0" : "=m"(control_word));
  mode.bits_ = std::uint64_t{__builtin_ia32_stmxcsr() & ~0x3FU} << 32U | control_word;
#else
  fegetmode(reinterpret_cast<femode_t*>(&mode.bits_));
#endif
  return mode;
}

void FloatMode::apply() const noexcept { fesetmode(reinterpret_cast<const femode_t*>(&bits_)); }

void* os::map_huge_page() {
  std::size_t space = 2 * huge_page_bytes;
  void* const mapping = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* page = mapping;
  std::align(huge_page_bytes, huge_page_bytes, page, space);
  if (page != mapping) munmap(mapping, 2 * huge_page_bytes - space);
  munmap(static_cast<std::byte*>(page) + huge_page_bytes, space - huge_page_bytes);
  use_huge_pages(page, huge_page_bytes);
  return page;
}

void os::unmap_huge_page(void* page) noexcept { munmap(page, huge_page_bytes); }

void os::use_huge_pages(void* pages, std::size_t bytes) noexcept { madvise(pages, bytes, MADV_HUGEPAGE); }
void os::give_back_pages(void* pages, std::size_t bytes) noexcept { madvise(pages, bytes, MADV_DONTNEED); }

os::AddressRange os::stack_below(const void* frame) noexcept {
  static thread_local const AddressRange whole = [] {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return AddressRange{};
    void* low = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    return AddressRange{reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + size};
  }();
  return whole.contains(frame) ? AddressRange{whole.low, reinterpret_cast<std::uintptr_t>(frame)}
                               : AddressRange{};
}

}  // namespace filch::detail
