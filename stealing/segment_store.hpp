#pragma once

#include <cstddef>
#include <filch/detail/mutex.hpp>
#include <filch/detail/ref.hpp>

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

  /// Trades an empty segment that holds on to a slab for one that does not, if there is one.
  Segment* downsize(Segment* segment) noexcept;

 private:
  Segment* reuse() noexcept FILCH_REQUIRES(mutex_);

  Deque& deque_;
  Mutex mutex_;
  std::size_t in_use_ FILCH_GUARDED_BY(mutex_) = 0;
  std::size_t kept_count_ FILCH_GUARDED_BY(mutex_) = 0;
  Segment* kept_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Ref<Slab> slab_ FILCH_GUARDED_BY(mutex_);  // The one that is being handed out.
};

/// A huge page's worth of segments, each of which holds a reference to it.
class Slab final : public RefCounted {
 public:
  Slab();
  ~Slab() override;

  /// Memory for a segment, or null if all have been handed out.
  void* next() noexcept;

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

}  // namespace filch::detail
