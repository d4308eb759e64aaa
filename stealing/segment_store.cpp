#include "segment_store.hpp"

#include <filch/detail/os.hpp>
#include <new>

namespace filch::detail {
namespace {

constexpr std::size_t most_kept = 8;
constexpr std::size_t large_deque = 32;

}  // namespace

Slab::Slab() : memory_(static_cast<std::byte*>(os::map_huge_page())) {}
Slab::~Slab() { os::unmap_huge_page(memory_); }

void* Slab::next() noexcept {
  return used_ == os::huge_page_bytes ? nullptr : memory_ + std::exchange(used_, used_ + segment_bytes);
}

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
  segment->slab->release();
  return plain;
}

Segment* SegmentStore::obtain() {
  const Lock lock(mutex_);
  Segment* segment = nullptr;
  if (kept_ != nullptr) {
    segment = reuse();
  } else if (in_use_ < large_deque) {
    segment = new Segment(deque_);
  } else {
    void* memory = slab_ ? slab_->next() : nullptr;
    if (memory == nullptr) {
      slab_ = make_ref<Slab>();
      memory = slab_->next();
    }
    segment = ::new (memory) Segment(deque_);
    segment->slab = Ref(slab_).leak();
  }
  ++in_use_;
  return segment;
}

void SegmentStore::recycle(Segment* segment) noexcept {
  const Lock lock(mutex_);
  if (--in_use_ < large_deque / 2) slab_ = {};
  if (segment->slab != nullptr) {
    segment->slab->release();
  } else if (kept_count_ == most_kept) {
    delete segment;
  } else {
    ++kept_count_;
    segment->older = std::exchange(kept_, segment);
  }
}

}  // namespace filch::detail
