#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace filch::detail {

/// One worker's freed blocks for closures that do not fit a cell.
class BlockCache {
 public:
  static constexpr std::size_t largest = 512;

  BlockCache() = default;
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache() {
    for (Shelf& shelf : shelves_) {
      while (shelf.count != 0) ::operator delete(shelf.blocks[--shelf.count]);
    }
  }

  /// `cache` may be null, and need not be the one that the block goes back to.
  static void* allocate(BlockCache* cache, std::size_t size) {
    const std::size_t index = (size - 1) / step;
    if (cache == nullptr || cache->shelves_[index].count == 0) return ::operator new((index + 1) * step);
    Shelf& shelf = cache->shelves_[index];
    return shelf.blocks[--shelf.count];
  }

  static void deallocate(BlockCache* cache, void* block, std::size_t size) noexcept {
    const std::size_t index = (size - 1) / step;
    if (cache == nullptr || cache->shelves_[index].count == shelf_size) return ::operator delete(block);
    Shelf& shelf = cache->shelves_[index];
    shelf.blocks[shelf.count++] = block;
  }

 private:
  static constexpr std::size_t step = 128;
  static constexpr std::size_t shelf_size = 63;

  struct Shelf {
    std::size_t count = 0;
    std::array<void*, shelf_size> blocks;
  };
  std::array<Shelf, largest / step> shelves_;
};

}  // namespace filch::detail
