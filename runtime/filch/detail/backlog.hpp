// Where submitted tasks wait. A backlog only stores them; its pool knows the capacity.
#pragma once

#include <filch/detail/future_state.hpp>
#include <filch/task.hpp>
#include <memory>
#include <vector>

namespace filch::detail {

/// Whether `task` stands for a future that `cancel` or a waiter has claimed.
inline bool is_stale(const Task& task) noexcept {
  const FutureState* job = TaskAccess::job(task);
  return job != nullptr && job->is_claimed();
}

/// Collects stale tasks under a lock, so that they can be destroyed outside it.
class StaleTasks {
 public:
  explicit StaleTasks(std::size_t most) { tasks_.reserve(most); }

  /// Takes `task` if it is stale and there is space.
  bool take(Task& task) noexcept {
    if (!is_stale(task) || tasks_.size() == tasks_.capacity()) return false;
    tasks_.push_back(std::move(task));
    return true;
  }

  bool take(const TaskBytes& bytes) noexcept {
    Task task;
    TaskAccess::revive(bytes, task);
    const bool is_taken = take(task);
    TaskAccess::disown(task);
    return is_taken;
  }

  [[nodiscard]] std::int64_t size() const noexcept { return std::ssize(tasks_); }

 private:
  std::vector<Task> tasks_;
};

/// Safe for any number of threads. Moving its tasks must run no user code: see boxes.hpp.
/// It must be empty when it is destroyed.
class Backlog {
 public:
  virtual ~Backlog() = default;

  /// Takes `task`, or throws and leaves it.
  virtual void push(Task& task, int priority) = 0;

  /// Fills the empty `task` with the one to run next; false if there is none.
  virtual bool pop(Task& task) noexcept = 0;

  /// The same for the one that `discard_oldest` drops.
  virtual bool evict(Task& task) noexcept { return pop(task); }

  /// Sequentially consistent with `push`.
  [[nodiscard]] virtual bool is_empty() const noexcept { return size() == 0; }
  [[nodiscard]] virtual std::int64_t size() const noexcept = 0;

  /// Moves the stale tasks to `stale`, and keeps the others in order even if it throws.
  virtual void sweep(StaleTasks& stale) = 0;
};

/// It scales with its producers, keeps order for each producer only, and keeps the memory of its largest
/// burst.
std::unique_ptr<Backlog> make_unordered_backlog();

}  // namespace filch::detail
