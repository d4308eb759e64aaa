// Stands in for moodycamel's queue, which is not filch's to check and does not go through the seam.
#include <filch/detail/unordered_queue.hpp>

#include <filch/detail/mutex.hpp>
#include <vector>

namespace filch::detail {

struct UnorderedQueue::Impl {
  Mutex mutex;
  std::vector<TaskBytes> tasks;
  // Relaxed throughout: like the real queue, this one orders nothing for a thread that finds it empty.
  Atomic<std::size_t> size;
};

UnorderedQueue::UnorderedQueue() : impl_(std::make_unique<Impl>()) {}
UnorderedQueue::~UnorderedQueue() = default;

void UnorderedQueue::push(const TaskBytes& task) {
  const Lock lock(impl_->mutex);
  impl_->tasks.push_back(task);
  impl_->size.fetch_add(1, std::memory_order_relaxed);
}

std::size_t UnorderedQueue::try_pop(TaskBytes* tasks, std::size_t most) {
  std::size_t count = 0;
  for (; count < most && size() != 0; ++count) {
    const Lock lock(impl_->mutex);
    if (impl_->tasks.empty()) break;
    tasks[count] = impl_->tasks.front();
    impl_->tasks.erase(impl_->tasks.begin());
    impl_->size.fetch_sub(1, std::memory_order_relaxed);
  }
  return count;
}

std::size_t UnorderedQueue::size() const { return impl_->size.load(std::memory_order_relaxed); }

}  // namespace filch::detail
