#pragma once

#include <cstddef>
#include <filch/detail/huge_blocks.hpp>
#include <filch/detail/mutex.hpp>

#include "segment.hpp"

namespace filch::detail {

/// One deque's memory. Page faults would cost a wide group more than its tasks do, so a few free segments are
/// kept, and a deque that has grown large takes its segments from huge pages.
class SegmentStore {
 public:
  explicit SegmentStore(Deque& deque) noexcept : deque_(deque) {}
  SegmentStore(const SegmentStore&) = delete;
  SegmentStore& operator=(const SegmentStore&) = delete;
  ~SegmentStore();

  /// Throws std::bad_alloc. Only the deque's owner calls it.
  Segment* obtain();
  void recycle(Segment* segment) noexcept;

  /// Trades an empty segment that holds on to a huge page for one that does not, if there is one.
  Segment* downsize(Segment* segment) noexcept;

 private:
  Segment* reuse() noexcept FILCH_REQUIRES(mutex_);

  Deque& deque_;
  Mutex mutex_;
  std::size_t in_use_ FILCH_GUARDED_BY(mutex_) = 0;
  std::size_t kept_count_ FILCH_GUARDED_BY(mutex_) = 0;
  Segment* kept_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Ref<HugeBlocks> huge_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
