#include <filch/detail/unordered_queue.hpp>

// Everything that moodycamel's header includes, so that the macros below touch that header alone.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <climits>
#include <cstdlib>
#include <filch/detail/prefetch.hpp>
#include <limits>
#include <mutex>
#include <new>
#include <thread>

#include "sanitizers.hpp"

// TSan does not model fences. It gets the same queue with stronger atomics, which need none.
#if FILCH_TSAN
#define memory_order_relaxed memory_order_seq_cst
#define atomic_thread_fence atomic_signal_fence
#endif
#include <concurrentqueue/concurrentqueue.h>
#undef memory_order_relaxed
#undef atomic_thread_fence

namespace filch::detail {

struct QueueTraits : moodycamel::ConcurrentQueueDefaultTraits {
  static constexpr std::size_t BLOCK_SIZE = 256;
  static void* malloc(std::size_t size) { return ::operator new(size, std::nothrow); }
  static void free(void* block) { ::operator delete(block); }
};

/// A place in the queue's blocks. Their lines were a consumer's last, so filling one asks for a later one.
struct QueueSlot : TaskBytes {
  explicit QueueSlot(const TaskBytes& task) noexcept : TaskBytes(task) {}
  QueueSlot(const QueueSlot& other) noexcept : TaskBytes(other) {
    constexpr std::uintptr_t lead = 16 * sizeof(QueueSlot);
    prefetch_for_write(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(this) + lead));
  }
};

struct UnorderedQueue::Impl {
  moodycamel::ConcurrentQueue<QueueSlot, QueueTraits> tasks{0};
};

UnorderedQueue::UnorderedQueue() : impl_(std::make_unique<Impl>()) {}
UnorderedQueue::~UnorderedQueue() = default;

void UnorderedQueue::push(const TaskBytes& task) {
  const QueueSlot slot(task);
  if (impl_->tasks.enqueue(slot)) return;
  // If memory ran out during a thread's first push, moodycamel fails its later ones for ever. A token's
  // sub-queue recovers, at the price of that thread's order.
  const moodycamel::ProducerToken token(impl_->tasks);
  if (!token.valid() || !impl_->tasks.enqueue(token, slot)) throw std::bad_alloc();
}

std::size_t UnorderedQueue::try_pop(TaskBytes* tasks, std::size_t most) {
  return impl_->tasks.try_dequeue_bulk(tasks, most);
}
std::size_t UnorderedQueue::size() const { return impl_->tasks.size_approx(); }

}  // namespace filch::detail
