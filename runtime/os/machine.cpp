// The calling thread's floating-point mode and stack, and advice about memory.
#include <pthread.h>
#include <sys/mman.h>

#include <cfenv>
#include <filch/detail/float_mode.hpp>
#include <filch/detail/os.hpp>

namespace filch::detail {

static_assert(sizeof(femode_t) <= sizeof(std::uint64_t));

FloatMode FloatMode::current() noexcept {
  FloatMode mode;
  fegetmode(reinterpret_cast<femode_t*>(&mode.bits_));
  return mode;
}

void FloatMode::apply() const noexcept { fesetmode(reinterpret_cast<const femode_t*>(&bits_)); }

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
