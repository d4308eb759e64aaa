// Small blocks of memory that one thread fills and another may free. The general allocator is slow at that,
// as the two contend for one arena. Here spare blocks flow back in batches, and few are kept.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <new>

namespace filch::detail {

/// Spare blocks for one thread at a time. A block may come back to any cache.
class BlockCache {
 public:
  static constexpr std::size_t smallest = 64, largest = 1024;
  static constexpr std::size_t batch = 32;

  /// Each shelf has blocks twice as large as the one before.
  static constexpr std::size_t shelves = 5;
  static constexpr std::size_t shelf_for(std::size_t size) {
    return static_cast<std::size_t>(std::bit_width((size - 1) / smallest));
  }

  /// At least `size` bytes, up to `largest`, aligned as by operator new. Throws std::bad_alloc.
  void* obtain(std::size_t size) {
    void* block = try_obtain(size);
    return block != nullptr ? block : allocate(size);
  }

  /// Its two halves: a spare block or null, and a new one.
  void* try_obtain(std::size_t size) noexcept {
    Shelf& shelf = shelves_[shelf_for(size)];
    return shelf.count != 0 || restock(shelf_for(size)) ? shelf.blocks[--shelf.count] : nullptr;
  }
  static void* allocate(std::size_t size) { return ::operator new(smallest << shelf_for(size)); }

  /// Starts fetching a block that `obtain` will soon give, as another thread may have had it last.
  void prefetch(std::size_t size) const noexcept;

  void recycle(void* block, std::size_t size) noexcept {
    Shelf& shelf = shelves_[shelf_for(size)];
    if (shelf.count == shelf.blocks.size()) [[unlikely]] {
      pass_on(shelf_for(size));
    }
    shelf.blocks[shelf.count++] = block;
  }

  /// Returns its blocks to the general allocator, which nothing else does.
  void clear() noexcept;

 private:
  struct Shelf {
    std::size_t count = 0;
    std::array<void*, 2 * batch> blocks{};
  };

  bool restock(std::size_t index) noexcept;
  void pass_on(std::size_t index) noexcept;

  std::array<Shelf, shelves> shelves_{};
};

/// For a thread without a cache of its own.
struct SharedBlocks {
  static void* obtain(std::size_t size);
  static void recycle(void* block, std::size_t size) noexcept;

  /// Returns the spare blocks to the general allocator.
  static void clear() noexcept;

  /// For the child of a fork(): gives up the spare blocks that other threads were handling.
  static void repair_after_fork() noexcept;
};

/// A base that has `new` and `delete` of a final class use the blocks of `Source`, where they fit.
template <class T, class Source = SharedBlocks>
struct InBlock {
  static void* operator new(std::size_t size) {
    return sizeof(T) <= BlockCache::largest ? Source::obtain(sizeof(T)) : ::operator new(size);
  }
  static void operator delete(void* block) noexcept {
    sizeof(T) <= BlockCache::largest ? Source::recycle(block, sizeof(T)) : ::operator delete(block);
  }
  static void* operator new(std::size_t size, std::align_val_t align) { return ::operator new(size, align); }
  static void operator delete(void* block, std::align_val_t align) noexcept {
    ::operator delete(block, align);
  }
};

}  // namespace filch::detail
