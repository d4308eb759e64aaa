#include <filch/detail/executor_front.hpp>

#include <filch/detail/pool_core.hpp>

namespace filch::detail {

ExecutorFront::~ExecutorFront() {
  core_->close();
  core_->release();
}

void ExecutorFront::post(Task& task) {
  if (TaskAccess::job(task) == nullptr) [[likely]]
    return core_->submit(task);
  // It was handed back, so its future can be cancelled meanwhile, as below.
  core_->check_not_inherited();
  const PoolCore::Hold hold(*core_);
  core_->submit(task);
}

void ExecutorFront::post(Task& task, const TaskOptions& options, Deadline deadline) {
  if (has_passed(deadline)) return;
  // The token can cancel the task meanwhile, and the pool must not end with the stale task on its way in.
  std::optional<PoolCore::Hold> hold;
  if (options.stop.stop_possible()) {
    core_->check_not_inherited();
    hold.emplace(*core_);
  }
  try {
    core_->submit(task, options.priority, deadline);
  } catch (const RejectedExecution& refusal) {
    if (refusal.reason() != RejectReason::saturated || !has_passed(deadline)) throw;
  }
}

void ExecutorFront::wait_idle() { core_->wait_idle(); }
void ExecutorFront::shutdown() { core_->shutdown(); }
std::vector<Task> ExecutorFront::shutdown_now() { return core_->shutdown_now(); }
bool ExecutorFront::await_termination(Duration timeout) {
  return core_->await_termination(deadline_after(timeout));
}
Stats ExecutorFront::stats() const { return core_->stats(); }

Activity ExecutorFront::activity() const {
  core_->check_not_inherited();
  return core_->ledger().activity();
}

RunState ExecutorFront::state() const {
  core_->check_not_inherited();
  return core_->state();
}

}  // namespace filch::detail
