#pragma once

#include <cstddef>
#include <filch/detail/chain.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/ref.hpp>

namespace filch::detail {

/// Blocks of one size on huge pages, for what has grown to megabytes and would otherwise spend its time on
/// page faults and TLB misses. A page goes back to the system with its last block; one is spared while others
/// are in use. Blocks may outlive the last Ref.
class HugeBlocks : public RefCounted {
 public:
  /// Blocks are aligned to the largest power of two that divides `block_size`.
  explicit HugeBlocks(std::size_t block_size) noexcept : block_size_(block_size) {}

  /// A block, or null if the caller is to use operator new. Throws std::bad_alloc.
  void* allocate();
  static void deallocate(void* block) noexcept;

 private:
  struct Page;
  bool add_page() FILCH_REQUIRES(mutex_);
  void take_back(Page& page, void* block) noexcept;

  const std::size_t block_size_;
  Mutex mutex_;
  std::size_t pages_ FILCH_GUARDED_BY(mutex_) = 0;  // Less the spare.
  std::size_t bytes_declined_ FILCH_GUARDED_BY(mutex_) = 0;
  Chain<Page> roomy_ FILCH_GUARDED_BY(mutex_);
  void* spare_ FILCH_GUARDED_BY(mutex_) = nullptr;
};

}  // namespace filch::detail
