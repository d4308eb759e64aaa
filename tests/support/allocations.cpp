#include "allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

// Relaxed throughout: ordering here would hide races in the code under test from TSan.
std::atomic<std::int64_t> calls{0};
std::atomic<std::int64_t> bytes{0};
std::atomic<std::int64_t> failing_call{0};

void* try_allocate(std::size_t size, std::align_val_t alignment = {}) noexcept {
  const std::int64_t ordinal = calls.fetch_add(1, std::memory_order_relaxed) + 1;
  if (ordinal == failing_call.load(std::memory_order_relaxed)) return nullptr;
  void* block = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t));
  if (posix_memalign(&block, boundary, size) != 0) return nullptr;
  bytes.fetch_add(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  return block;
}

void* allocate(std::size_t size, std::align_val_t alignment = {}) {
  if (void* block = try_allocate(size, alignment)) return block;
  throw std::bad_alloc();
}

void release(void* block) noexcept {
  bytes.fetch_sub(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

namespace test {

std::int64_t allocations() { return calls.load(std::memory_order_relaxed); }
std::int64_t live_bytes() { return bytes.load(std::memory_order_relaxed); }

FailingAllocation::FailingAllocation(std::int64_t n) : ordinal_(allocations() + n) {
  failing_call = ordinal_;
}
FailingAllocation::~FailingAllocation() { failing_call = 0; }
bool FailingAllocation::struck() const { return allocations() >= ordinal_; }

}  // namespace test

// Every form is replaced, because the sanitizers' own do not forward to the plain ones.
using std::align_val_t, std::nothrow_t, std::size_t;
void* operator new(size_t n) { return allocate(n); }
void* operator new[](size_t n) { return allocate(n); }
void* operator new(size_t n, align_val_t a) { return allocate(n, a); }
void* operator new[](size_t n, align_val_t a) { return allocate(n, a); }
void* operator new(size_t n, const nothrow_t&) noexcept { return try_allocate(n); }
void* operator new[](size_t n, const nothrow_t&) noexcept { return try_allocate(n); }
void* operator new(size_t n, align_val_t a, const nothrow_t&) noexcept { return try_allocate(n, a); }
void* operator new[](size_t n, align_val_t a, const nothrow_t&) noexcept { return try_allocate(n, a); }
void operator delete(void* p) noexcept { release(p); }
void operator delete[](void* p) noexcept { release(p); }
void operator delete(void* p, size_t) noexcept { release(p); }
void operator delete[](void* p, size_t) noexcept { release(p); }
void operator delete(void* p, align_val_t) noexcept { release(p); }
void operator delete[](void* p, align_val_t) noexcept { release(p); }
void operator delete(void* p, size_t, align_val_t) noexcept { release(p); }
void operator delete[](void* p, size_t, align_val_t) noexcept { release(p); }
