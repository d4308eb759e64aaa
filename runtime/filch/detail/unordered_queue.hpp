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

  /// Takes `task`, or throws std::bad_alloc and leaves it.
  void push(Task& task);

  /// Fills the empty `task`. It can miss one while other threads pop, so ask `size` before sleeping.
  bool try_pop(Task& task);

  /// The same for up to `most` tasks at once, which is much cheaper for each. Returns how many it filled.
  std::size_t try_pop(Task* tasks, std::size_t most);

  /// Counts at least every task whose `push` is ordered before this call and that nobody has begun to pop.
  /// It takes time in proportion to the producers.
  [[nodiscard]] std::size_t size() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace filch::detail
