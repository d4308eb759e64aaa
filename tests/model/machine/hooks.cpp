// Brings to the machine what does not pass through the seam: the calls that -fsanitize=thread puts before
// every plain access, the heap, the clock, and the pthread calls that the linker wraps.
#include <pthread.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "machine.hpp"

namespace {

void access_words(void (*access)(const void*), const void* begin, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += 8) access(static_cast<const char*>(begin) + offset);
}

void* allocate(std::size_t size, std::size_t alignment) {
  void* block = nullptr;
  if (posix_memalign(&block, alignment, size) != 0) throw std::bad_alloc();
  model::on_allocate(block, size);
  return block;
}

void release(void* block) noexcept {
  if (block != nullptr && !model::on_free(block)) std::free(block);
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { release(block); }
void operator delete[](void* block, std::size_t /*size*/) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { release(block); }

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(nanoseconds(model::nanoseconds_now()));
}

extern "C" {

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t*, void* (*body)(void*), void* argument) {
  const int number = model::start_thread(body, argument);
  *thread = static_cast<pthread_t>(number) + 1;
  return number < 0 ? EAGAIN : 0;
}
int __wrap_pthread_join(pthread_t thread, void**) {
  return model::join_thread(static_cast<int>(thread - 1)), 0;
}
int __wrap_pthread_detach(pthread_t thread) { return model::detach_thread(static_cast<int>(thread - 1)), 0; }
pthread_t __wrap_pthread_self() { return static_cast<pthread_t>(model::this_thread()) + 1; }
int __wrap_pthread_getattr_np(pthread_t, pthread_attr_t* attributes) {
  pthread_attr_init(attributes);
  return pthread_attr_setstack(attributes, model::this_stack().low, model::this_stack().size);
}
int __wrap_pthread_setname_np(pthread_t, const char*) { return 0; }
int __wrap_pthread_sigmask(int, const sigset_t*, sigset_t*) { return 0; }

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void* address) { model::read(address); }
void __tsan_vptr_update(void** address, void* value) {
  if (*address != value) model::write(address);
}
void __tsan_read_range(void* begin, std::size_t size) { access_words(model::read, begin, size); }
void __tsan_write_range(void* begin, std::size_t size) { access_words(model::write, begin, size); }
void* __tsan_memset(void* to, int byte, std::size_t size) {
  __tsan_write_range(to, size);
  return std::memset(to, byte, size);
}
void* __tsan_memmove(void* to, void* from, std::size_t size) {
  __tsan_read_range(from, size);
  __tsan_write_range(to, size);
  return std::memmove(to, from, size);
}
void* __tsan_memcpy(void* to, void* from, std::size_t size) { return __tsan_memmove(to, from, size); }

#define PLAIN_HOOKS(size)                                                               \
  void __tsan_read##size(void* address) { __tsan_read_range(address, size); }           \
  void __tsan_write##size(void* address) { __tsan_write_range(address, size); }         \
  void __tsan_unaligned_read##size(void* address) { __tsan_read_range(address, size); } \
  void __tsan_unaligned_write##size(void* address) { __tsan_write_range(address, size); }
PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

// For the standard library's own atomics, such as those of a stop token.
#define UPDATE_HOOK(bits, name, how)                                                     \
  std::uint64_t __tsan_atomic##bits##_##name(void* address, std::uint##bits##_t operand, \
                                             std::memory_order order) {                  \
    return model::update({address, (bits) / 8}, model::Update::how, operand, order, {}); \
  }
#define ATOMIC_HOOKS(bits)                                                                                \
  std::uint64_t __tsan_atomic##bits##_load(void* address, std::memory_order order) {                      \
    return model::load({address, (bits) / 8}, order, {});                                                 \
  }                                                                                                       \
  void __tsan_atomic##bits##_store(void* address, std::uint##bits##_t value, std::memory_order order) {   \
    model::store({address, (bits) / 8}, value, order, {});                                                \
  }                                                                                                       \
  std::uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                                         \
      void* address, std::uint##bits##_t expected, std::uint##bits##_t value, std::memory_order order) {  \
    return static_cast<std::uint##bits##_t>(                                                              \
        model::compare_exchange({address, (bits) / 8}, expected, value, order, {}));                      \
  }                                                                                                       \
  int __tsan_atomic##bits##_compare_exchange_strong(void* address, std::uint##bits##_t* expected,         \
                                                    std::uint##bits##_t value, std::memory_order order) { \
    const auto found = __tsan_atomic##bits##_compare_exchange_val(address, *expected, value, order);      \
    return std::exchange(*expected, found) == found;                                                      \
  }                                                                                                       \
  int __tsan_atomic##bits##_compare_exchange_weak(void* address, std::uint##bits##_t* expected,           \
                                                  std::uint##bits##_t value, std::memory_order order) {   \
    return __tsan_atomic##bits##_compare_exchange_strong(address, expected, value, order);                \
  }                                                                                                       \
  UPDATE_HOOK(bits, exchange, exchange)                                                                   \
  UPDATE_HOOK(bits, fetch_add, add)                                                                       \
  UPDATE_HOOK(bits, fetch_sub, subtract)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

}  // extern "C"
