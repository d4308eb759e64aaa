#include "segment_store.hpp"

#include <new>

namespace filch::detail {
namespace {

constexpr std::size_t most_kept = 8;
constexpr std::size_t large_deque = 16;

}  // namespace

SegmentStore::~SegmentStore() {
  while (kept_ != nullptr) delete std::exchange(kept_, kept_->older);
}

Segment* SegmentStore::reuse() noexcept {
  --kept_count_;
  return ::new (std::exchange(kept_, kept_->older)) Segment(deque_);
}

Segment* SegmentStore::downsize(Segment* segment) noexcept {
  const Lock lock(mutex_);
  if (kept_ == nullptr) return segment;
  Segment* plain = reuse();
  plain->first_position = segment->first_position;
  HugeBlocks::deallocate(segment);
  return plain;
}

Segment* SegmentStore::obtain() {
  const Lock lock(mutex_);
  if (in_use_ == large_deque && !huge_) huge_ = make_ref<HugeBlocks>(sizeof(Segment));
  Segment* segment = nullptr;
  if (kept_ != nullptr) {
    segment = reuse();
  } else if (void* memory = in_use_ >= large_deque ? huge_->allocate() : nullptr) {
    segment = ::new (memory) Segment(deque_);
    segment->is_on_huge_page = true;
  } else {
    segment = new Segment(deque_);
  }
  ++in_use_;
  return segment;
}

void SegmentStore::recycle(Segment* segment) noexcept {
  const Lock lock(mutex_);
  --in_use_;
  if (segment->is_on_huge_page) {
    HugeBlocks::deallocate(segment);
  } else if (kept_count_ == most_kept) {
    delete segment;
  } else {
    ++kept_count_;
    segment->older = std::exchange(kept_, segment);
  }
}

}  // namespace filch::detail
