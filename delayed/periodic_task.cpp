#include <filch/periodic_task.hpp>

#include <filch/detail/periodic.hpp>
#include <stdexcept>

#include "scheduled_core.hpp"

namespace filch {

using detail::Periodic;
using detail::Ref;

namespace {

void stop_and_wait(Periodic& task) {
  // The callable may own the handle.
  const Ref<Periodic> alive(&task);
  task.stop();
  if (!task.is_running_here()) task.wait_until(detail::never);
}

}  // namespace

PeriodicTask::PeriodicTask() noexcept = default;
PeriodicTask::PeriodicTask(Ref<Periodic> task) noexcept : task_(std::move(task)) {}
PeriodicTask::PeriodicTask(PeriodicTask&& other) noexcept = default;

PeriodicTask& PeriodicTask::operator=(PeriodicTask&& other) noexcept {
  PeriodicTask before(std::move(other));
  std::swap(task_, before.task_);
  return *this;
}

PeriodicTask::~PeriodicTask() {
  if (task_ && !task_->pool().is_inherited()) stop_and_wait(*task_);
}

Periodic* PeriodicTask::checked() const {
  if (task_) task_->pool().check_not_inherited();
  return task_.get();
}

bool PeriodicTask::cancel() const {
  if (done()) return false;
  task_->stop();
  return true;
}

void PeriodicTask::cancel_and_wait() const {
  if (Periodic* task = checked()) stop_and_wait(*task);
}

void PeriodicTask::detach() noexcept { task_ = {}; }

bool PeriodicTask::done() const { return checked() == nullptr || task_->is_ready(); }

void PeriodicTask::wait() const {
  if (done()) return;
  if (task_->is_running_here()) throw std::logic_error("filch: a periodic task cannot wait for its own end");
  const Ref<Periodic> alive = task_;
  alive->await_end();
}

std::uint64_t PeriodicTask::runs() const { return checked() != nullptr ? task_->runs() : 0; }
std::uint64_t PeriodicTask::missed() const { return checked() != nullptr ? task_->missed() : 0; }

std::chrono::nanoseconds PeriodicTask::delay() const {
  return task_ ? task_->pool().delay_of(*task_) : std::chrono::nanoseconds();
}

}  // namespace filch
