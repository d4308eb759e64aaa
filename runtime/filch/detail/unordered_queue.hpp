#pragma once

#include <cstddef>
#include <filch/task.hpp>
#include <memory>

namespace filch::detail {

/// An unbounded queue of tasks that scales with its producers, and keeps order for each producer only.
/// It keeps the memory of its largest burst.
class UnorderedQueue {
 public:
  UnorderedQueue();
  UnorderedQueue(const UnorderedQueue&) = delete;
  UnorderedQueue& operator=(const UnorderedQueue&) = delete;
  ~UnorderedQueue();

  /// Throws std::bad_alloc.
  void push(const TaskBytes& task);

  /// Fills up to `most` of `tasks`, and returns how many. It can miss some while other threads pop.
  std::size_t try_pop(TaskBytes* tasks, std::size_t most);

  /// Counts at least every task whose `push` is ordered before this call and that nobody has begun to pop.
  /// It takes time in proportion to the producers.
  [[nodiscard]] std::size_t size() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace filch::detail
