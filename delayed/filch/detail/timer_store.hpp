#pragma once

#include <array>
#include <cstddef>
#include <filch/detail/mutex.hpp>
#include <filch/detail/ref.hpp>

namespace filch::detail {

/// Memory for the states of a pool that has very many timers. They are cancelled and fired in no order, so on
/// ordinary pages each would cost a TLB miss. A huge page holds blocks of one size, and goes back to the
/// system with its last block.
class TimerStore : public RefCounted {
 public:
  static constexpr std::size_t largest = 128;
  static constexpr std::size_t alignment = 8;
  /// With fewer timers than this, the unused part of a huge page would matter.
  static constexpr std::size_t worthwhile_timers = 131'072;

  /// A block, or null if the caller is to use operator new. Throws std::bad_alloc.
  void* allocate(std::size_t size);
  static void deallocate(void* block) noexcept;

 private:
  struct Page;
  void list(Page& page) noexcept FILCH_REQUIRES(mutex_);
  void unlist(Page& page) noexcept FILCH_REQUIRES(mutex_);
  bool take_back(Page& page, void* block) noexcept;

  Mutex mutex_;
  std::size_t requests_without_room_ FILCH_GUARDED_BY(mutex_) = 0;
  /// For each size, the pages that have room.
  std::array<Page*, largest / alignment + 1> roomy_ FILCH_GUARDED_BY(mutex_){};
};

}  // namespace filch::detail
