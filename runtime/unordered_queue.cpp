#include <filch/detail/unordered_queue.hpp>

// Everything that moodycamel's header includes, so that the macros below touch that header alone.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <climits>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <new>
#include <thread>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define FILCH_TSAN
#endif
#endif

// TSan does not model fences. It gets the same queue with stronger atomics, which need none.
#if defined(__SANITIZE_THREAD__) || defined(FILCH_TSAN)
#define memory_order_relaxed memory_order_seq_cst
#define atomic_thread_fence atomic_signal_fence
#endif
#include <concurrentqueue/concurrentqueue.h>
#undef memory_order_relaxed
#undef atomic_thread_fence

namespace filch::detail {

struct QueueTraits : moodycamel::ConcurrentQueueDefaultTraits {
  static constexpr std::size_t BLOCK_SIZE = 128;
  static void* malloc(std::size_t size) { return ::operator new(size, std::nothrow); }
  static void free(void* block) { ::operator delete(block); }
};

struct UnorderedQueue::Impl {
  moodycamel::ConcurrentQueue<Task, QueueTraits> tasks{0};
};

UnorderedQueue::UnorderedQueue() : impl_(std::make_unique<Impl>()) {}
UnorderedQueue::~UnorderedQueue() = default;

void UnorderedQueue::push(Task& task) {
  const auto lend = [&]() -> Task&& { return std::move(task); };  // A failed enqueue leaves it.
  if (impl_->tasks.enqueue(lend())) return;
  // If memory ran out during a thread's first push, moodycamel fails its later ones for ever. A token's
  // sub-queue recovers, at the price of that thread's order.
  const moodycamel::ProducerToken token(impl_->tasks);
  if (!token.valid() || !impl_->tasks.enqueue(token, lend())) throw std::bad_alloc();
}

bool UnorderedQueue::try_pop(Task& task) { return impl_->tasks.try_dequeue(task); }
std::size_t UnorderedQueue::try_pop(Task* tasks, std::size_t most) {
  return impl_->tasks.try_dequeue_bulk(tasks, most);
}
std::size_t UnorderedQueue::size() const { return impl_->tasks.size_approx(); }

}  // namespace filch::detail
