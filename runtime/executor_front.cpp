#include <filch/detail/executor_front.hpp>

#include <filch/detail/pool_core.hpp>

namespace filch::detail {

ExecutorFront::~ExecutorFront() {
  core_->close();
  core_->release_handle();
}

void ExecutorFront::post(Task& task) { core_->submit_any(task, this); }

void ExecutorFront::post(Task& task, const TaskOptions& options, Deadline deadline) {
  if (has_passed(deadline)) return;
  try {
    if (options.stop.stop_possible()) return core_->submit_held(task, this, options.priority, deadline);
    core_->submit(task, this, options.priority, deadline);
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
