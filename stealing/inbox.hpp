#pragma once

#include <cstdint>
#include <filch/detail/backlog.hpp>
#include <memory>

namespace filch::detail {

/// Tasks submitted from outside a ForkJoinPool, roughly bounded.
class Inbox {
 public:
  explicit Inbox(std::int64_t capacity) : capacity_(capacity) {}

  /// False if it is full. It is sequentially consistent, for Places::notify().
  bool try_push(Task& task);

  bool try_pop(Task& task) noexcept { return tasks_->pop(task); }

  /// It can be wrongly true only while a `try_push` has yet to return.
  [[nodiscard]] bool is_empty() const noexcept { return tasks_->is_empty(); }

  /// A task that may be in here has gone stale. Once half of the tasks may be so, the stale ones go.
  void note_stale() noexcept;

 private:
  const std::int64_t capacity_;
  const std::unique_ptr<Backlog> tasks_ = make_unordered_backlog();
  Atomic<bool> is_nearly_full_{false};
  alignas(64) Atomic<std::int64_t> stale_{0};  // Since the last sweep.
};

}  // namespace filch::detail
