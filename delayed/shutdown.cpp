// What becomes of a scheduled pool's timers when it shuts down.
#include "scheduled_core.hpp"

namespace filch::detail {

bool ScheduledCore::keeps(bool option_after_shutdown) const noexcept {
  return is_running() || (option_after_shutdown && state() == RunState::draining && !is_closing_);
}

void ScheduledCore::on_shutdown() noexcept { cancel_unwanted(); }

void ScheduledCore::on_close() noexcept {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
  }
  cancel_unwanted();
}

void ScheduledCore::cancel_unwanted() noexcept {
  std::vector<Ref<FutureState>> one_shots;
  std::vector<Ref<Periodic>> periodic;
  for (bool is_listed = false; !is_listed;) {
    one_shots.clear();
    periodic.clear();
    try {
      const Lock lock(mutex_);
      // shutdown_now hands back what is queued.
      const bool spares_queued = state() == RunState::stopping && !is_closing_;
      if (!spares_queued && !keeps(options_.run_delayed_after_shutdown)) queue_.list_undue(one_shots);
      if (!keeps(options_.run_periodic_after_shutdown)) {
        for (Periodic* task : periodic_) {
          if (!spares_queued || task->phase != Timer::Phase::queued) periodic.emplace_back(task);
        }
      }
      is_listed = true;
    } catch (const std::bad_alloc&) {
      yield_cpu();
    }
  }
  for (const Ref<Periodic>& task : periodic) task->stop();
  for (const Ref<FutureState>& timer : one_shots) timer->drop(nullptr);
}

/// Moves the first task, due or not, to the empty `task`; false if there is none.
bool ScheduledCore::take_unrun(Task& task) noexcept {
  Work work;
  for (bool is_known = false; !is_known;) {
    const Lock lock(mutex_);
    is_known = queue_.take(work, true);
    if (!work.timer) continue;
    Timer& timer = timer_of(*work.timer);
    if (timer.kind == Timer::Kind::periodic) queue_.reserve(timer.timeline);
    forget(*work.timer, Timer::Phase::handed_back);
    watchlist_.notify(*work.timer);
    watchlist_.remove(*work.timer);
  }
  tell_clock();
  if (!work) return false;
  task = work.timer ? TaskAccess::adopt(*work.timer.leak()) : std::move(work.post.front().task);
  return true;
}

void ScheduledCore::drain(std::vector<Task>& tasks) {
  // The room is made first, so that a task that has left the queue has somewhere to go.
  while (take_unrun(tasks.emplace_back())) {
  }
  tasks.pop_back();
}

}  // namespace filch::detail
