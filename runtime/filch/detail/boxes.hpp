// Queues move tasks under their locks. A task whose move runs user code waits in a box, and only the box
// moves.
#pragma once

#include <filch/detail/blocks.hpp>
#include <filch/task.hpp>
#include <memory>

namespace filch::detail {

struct BoxedTask {
  struct Box final : InBlock<Box> {
    Task task;
  };
  static constexpr std::size_t bytes_pointed_to = sizeof(Box);
  void operator()() const { box->task(); }
  Box* box;
};

[[gnu::noinline]] inline void put_in_box(Task& task) {
  task = BoxedTask{new BoxedTask::Box{{}, std::move(task)}};
}

[[gnu::noinline]] inline void take_from_box(Task& task, BoxedTask boxed) noexcept {
  const std::unique_ptr<BoxedTask::Box> box(boxed.box);
  task = std::move(box->task);
}

/// Makes `task` safe to move under a lock, or throws std::bad_alloc and leaves it. `unpack` must follow.
inline void pack(Task& task) {
  if (TaskAccess::move_runs_user_code(task)) put_in_box(task);
}

inline void unpack(Task& task) noexcept {
  if (const BoxedTask* boxed = TaskAccess::target<BoxedTask>(task)) take_from_box(task, *boxed);
}

}  // namespace filch::detail
