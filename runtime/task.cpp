#include <filch/task.hpp>

#include <filch/detail/future_state.hpp>
#include <functional>

namespace filch {

void Task::operator()() {
  if (ops_ == nullptr) throw std::bad_function_call();
  ops_->invoke(storage_, {});
}

namespace detail {
namespace {

FutureState& job_in(void* storage) { return **static_cast<FutureState**>(storage); }

}  // namespace

constinit const Task::Ops TaskAccess::job_ops{
    .invoke = [](void* self, const std::stop_token& stop) { job_in(self).run_unpooled(stop); },
    .relocate = nullptr,
    .destroy =
        [](void* self) noexcept {
          job_in(self).on_task_destroyed();
          job_in(self).release();
        },
    .refuse = nullptr,
    .bytes_pointed_to = sizeof(FutureState) + 2 * sizeof(void*),
};

Task TaskAccess::of(FutureState& job) noexcept {
  job.retain();
  return adopt(job);
}

Task TaskAccess::adopt(FutureState& job) noexcept {
  Task task;
  ::new (task.storage_) FutureState*(&job);
  task.ops_ = &job_ops;
  return task;
}

bool TaskAccess::refuse(Task& task, std::exception_ptr why) noexcept {
  const bool awaited = is_awaited(task);
  if (FutureState* state = job(task)) {
    state->drop(std::exchange(why, nullptr));
  } else if (awaited) {
    task.ops_->refuse(task.storage_, std::exchange(why, nullptr));
  }
  task.reset();
  return awaited;
}

}  // namespace detail
}  // namespace filch
