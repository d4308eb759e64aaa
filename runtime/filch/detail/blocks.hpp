// Small blocks of memory that a producer fills and a worker frees. The general allocator is slow at that,
// as the two contend for one arena. Here spare blocks flow back in batches, and few are kept.
#pragma once

#include <cstddef>
#include <new>

namespace filch::detail {

inline constexpr std::size_t largest_block = 1024;

/// At least `size` bytes, up to `largest_block`, aligned as by operator new. Throws std::bad_alloc.
void* obtain_block(std::size_t size);
void recycle_block(void* block, std::size_t size) noexcept;

/// Returns the spare blocks to the general allocator.
void free_spare_blocks() noexcept;

/// For the child of a fork(): gives up the spare blocks that other threads were handling.
void repair_blocks_after_fork() noexcept;

/// A base that has `new` and `delete` of a final class use blocks, where they fit.
template <class T>
struct InBlock {
  static void* operator new(std::size_t size) {
    return sizeof(T) <= largest_block ? obtain_block(size) : ::operator new(size);
  }
  static void operator delete(void* block) noexcept {
    sizeof(T) <= largest_block ? recycle_block(block, sizeof(T)) : ::operator delete(block);
  }
  static void* operator new(std::size_t size, std::align_val_t align) { return ::operator new(size, align); }
  static void operator delete(void* block, std::align_val_t align) noexcept {
    ::operator delete(block, align);
  }
};

}  // namespace filch::detail
