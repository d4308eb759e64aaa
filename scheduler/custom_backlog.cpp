#include <algorithm>
#include <functional>

#include <filch/detail/polite_lock.hpp>
#include "backlogs.hpp"

namespace filch::detail {

/// Locks around a user's queue.
class CustomBacklog final : public Backlog {
 public:
  explicit CustomBacklog(std::unique_ptr<CustomQueue> queue) : queue_(std::move(queue)) {}

  void push(Task& task, int priority) override {
    const PoliteLock lock(mutex_);
    QueuedTask queued(std::move(task), priority, arrivals_++);
    try {
      queue_->push(std::move(queued));
    } catch (...) {
      task = std::move(queued.task_);  // NOLINT(bugprone-use-after-move): a push that throws leaves it
      throw;
    }
    size_.fetch_add(1);
  }

  bool pop(Task& task) noexcept override { return take(task, &CustomQueue::pop); }
  bool evict(Task& task) noexcept override { return take(task, &CustomQueue::evict); }
  [[nodiscard]] std::int64_t size() const noexcept override { return size_.load(); }

  // The queue cannot remove from its middle, so it is emptied and gets the live tasks again as they first
  // came.
  void sweep(StaleTasks& stale) override {
    const Lock lock(mutex_);
    outside_.reserve(static_cast<std::size_t>(size()));
    while (std::ssize(outside_) < size()) outside_.push_back(queue_->pop());
    std::erase_if(outside_, [&](QueuedTask& queued) { return stale.take(queued.task_); });
    size_.fetch_sub(stale.size());
    std::ranges::sort(outside_, std::greater{}, &QueuedTask::arrival);
    for (; !outside_.empty(); outside_.pop_back()) queue_->push(std::move(outside_.back()));
    outside_.shrink_to_fit();
  }

 private:
  bool take(Task& task, QueuedTask (CustomQueue::*choose)() noexcept) noexcept {
    if (is_empty()) return false;
    const PoliteLock lock(mutex_);
    if (is_empty()) return false;
    if (outside_.empty()) {
      task = std::invoke(choose, *queue_).task_;
    } else {
      task = std::move(outside_.back().task_);
      outside_.pop_back();
    }
    size_.fetch_sub(1);
    return true;
  }

  Mutex mutex_;
  Atomic<std::int64_t> size_{0};
  std::uint64_t arrivals_ FILCH_GUARDED_BY(mutex_) = 0;
  const std::unique_ptr<CustomQueue> queue_;
  std::vector<QueuedTask> outside_ FILCH_GUARDED_BY(mutex_);  // Those that the queue failed to take back.
};

std::unique_ptr<Backlog> make_custom_backlog(std::unique_ptr<CustomQueue> queue) {
  return std::make_unique<CustomBacklog>(std::move(queue));
}

}  // namespace filch::detail
