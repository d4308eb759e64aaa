#pragma once

#include <cstdint>
#include <filch/options.hpp>
#include <filch/task.hpp>
#include <functional>
#include <limits>
#include <memory>

namespace filch {
namespace detail {
class CustomBacklog;
}

/// A task as a CustomQueue sees it: something to keep, and the two keys to order it by.
class QueuedTask {
 public:
  /// The priority that it was submitted with.
  [[nodiscard]] int priority() const noexcept { return priority_; }
  /// Rises with every task that the pool queues.
  [[nodiscard]] std::uint64_t arrival() const noexcept { return arrival_; }

 private:
  friend class detail::CustomBacklog;
  QueuedTask(Task task, int priority, std::uint64_t arrival) noexcept
      : task_(std::move(task)), arrival_(arrival), priority_(priority) {}

  Task task_;
  std::uint64_t arrival_;
  int priority_;
};

/// An order of your own. The pool keeps the capacity and holds a lock around each call, so these must not
/// call the pool. To be rid of cancelled tasks, it may pop every task and push the live ones again, oldest
/// first.
class CustomQueue {
 public:
  virtual ~CustomQueue() = default;
  /// Keeps `task`. If it throws, it must leave `task` as it was, as the standard containers do.
  virtual void push(QueuedTask&& task) = 0;
  /// Gives up the task to run next. The queue is not empty.
  virtual QueuedTask pop() noexcept = 0;
  /// Gives up the task that `Rejection::discard_oldest` drops. The queue is not empty.
  virtual QueuedTask evict() noexcept { return pop(); }
};

/// Where a ThreadPoolExecutor's tasks wait. A capacity reserves no memory, and must be at least 1.
class WorkQueue {
 public:
  enum class Kind : std::uint8_t { handoff, bounded, unbounded, priority, unordered, custom };
  using Factory = std::function<std::unique_ptr<CustomQueue>()>;

  /// Stores nothing: a task needs an idle thread or a new one.
  static WorkQueue handoff() { return {Kind::handoff, 0}; }
  /// First in, first out, across all producers.
  static WorkQueue bounded(Count capacity) { return {Kind::bounded, capacity}; }
  /// The same, limited by memory alone.
  static WorkQueue unbounded() { return {Kind::unbounded, std::numeric_limits<std::int64_t>::max()}; }
  /// The highest priority first, and first in, first out among equals.
  static WorkQueue priority(Count capacity) { return {Kind::priority, capacity}; }
  /// Keeps order for each producer only, and scales with their number.
  static WorkQueue unordered(Count capacity) { return {Kind::unordered, capacity}; }
  /// The order of a queue that `factory` makes, once for each pool.
  static WorkQueue custom(Count capacity, Factory factory) {
    return {Kind::custom, capacity, std::make_shared<const Factory>(std::move(factory))};
  }

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  [[nodiscard]] std::int64_t capacity() const noexcept { return capacity_; }
  /// Null unless the kind is `custom`.
  [[nodiscard]] const Factory* factory() const noexcept { return factory_.get(); }

  /// The same order with another capacity, which makes an unbounded queue a bounded one.
  [[nodiscard]] WorkQueue with_capacity(Count capacity) const {
    return {kind_ == Kind::unbounded ? Kind::bounded : kind_, capacity, factory_};
  }

 private:
  WorkQueue(Kind kind, Count capacity, std::shared_ptr<const Factory> factory = nullptr)
      : kind_(kind), capacity_(capacity), factory_(std::move(factory)) {}

  Kind kind_;
  std::int64_t capacity_;
  std::shared_ptr<const Factory> factory_;
};

}  // namespace filch
