// How a scheduled pool's workers find, wait for and run what is due.
#include <filch/snapshot.hpp>

#include "scheduled_core.hpp"

namespace filch::detail {

using namespace std::chrono_literals;
using Phase = Timer::Phase;

// Workers that take turns at tiny tasks are slower than one alone, as the queue moves between their caches.
// So the loser of a collision stays away for as long as tasks end faster than it could help with.
void ScheduledCore::lock_for_poll() noexcept {
  if (mutex_.try_lock()) return;
  Probe::on_idle();
  constexpr auto tiny_task = 600ns;
  const auto ended = [&] { return runs_ended_.load() + posts_ended_.load(); };
  std::uint64_t before = ended();
  std::chrono::nanoseconds pause = 4us;
  for (Spin spin(pause); spin.again();) {
  }
  while (std::cmp_greater_equal(ended() - before, pause / tiny_task)) {
    before = ended();
    pause = 100us;
    Parker().park(later(std::chrono::steady_clock::now(), pause));
  }
  mutex_.lock();
}

Deadline ScheduledCore::poll(Task& task) noexcept {
  Work work;
  std::optional<TimerQueue::Surplus> surplus;
  Deadline due = at_once;
  for (bool is_known = false; !is_known;) {
    lock_for_poll();
    if (!watchlist_.empty()) watchlist_.remove_this_thread();
    is_known = queue_.take(work);
    if (work.timer) {
      begin_run(*work.timer);
    } else if (work) {
      ++posts_begun_;
    } else if (is_known) {
      due = next_due_locked();
      queue_.shed(surplus.emplace());
    }
    queue_.sweep();
    mutex_.unlock();
  }
  if (work.timer) {
    task = TaskAccess::adopt(*work.timer.leak());
  } else if (work) {
    // Wrapped, so that run() can tell it from a timer even if it is one that another pool handed back.
    task = [this, post = std::move(work.post)]() mutable { PoolCore::run(post.front().task); };
  } else {
    // What seemed to be due may have been dead.
    surplus.reset();
    tell_clock();
    settle();
  }
  return due;
}

Deadline ScheduledCore::next_due() noexcept {
  const Lock lock(mutex_);
  return next_due_locked();
}

Deadline ScheduledCore::next_due_locked() noexcept {
  if (queue_.has_posts()) return at_once;
  if (time_.manual() != nullptr) return queue_.has_due_timer() ? at_once : never;
  const std::chrono::nanoseconds now = time_.now();
  if (next_look_ <= now) next_look_ = queue_.first_due(Timeline::steady);
  const std::chrono::nanoseconds due =
      std::min(next_look_, time_.on_steady({queue_.first_due(Timeline::wall), Timeline::wall}));
  return due <= now ? at_once : Deadline(due);
}

void ScheduledCore::begin_run(FutureState& state) noexcept {
  const Timer& timer = timer_of(state);
  ++runs_begun_;
  if (probe().is_on()) probe().on_timer(state, time_.now(timer.timeline) - timer.due);
  if (timer.kind == Timer::Kind::periodic) queue_.reserve(timer.timeline);
  if (!watchlist_.empty()) watchlist_.remove(state);
}

void ScheduledCore::run(Task& task, Availability& worker) noexcept {
  if (TaskAccess::job(task) != nullptr) return run_timer(task, &worker);
  std::exchange(task, {})();
  posts_ended_.fetch_add(1);
}

void ScheduledCore::run_timer(Task& task, Availability* worker) noexcept {
  FutureState* state = TaskAccess::job(task);
  const Timer& timer = timer_of(*state);
  if (timer.kind == Timer::Kind::periodic) {
    TaskAccess::disown(task);
    return Ref<Periodic>::adopt(static_cast<Periodic*>(state))->fire(worker);
  }
  {
    const RunScope scope(this, timer);
    PoolCore::run(task, worker);
  }
  end_run();
}

void ScheduledCore::end_run() noexcept {
  runs_ended_.fetch_add(1);
  tell_clock();
}

// A due timer is taken under the lock and run right here, or `reschedule` could slip in before the claim.
std::optional<Deadline> ScheduledCore::turn_of(FutureState& job, Waiter& waiter) {
  auto* timer = static_cast<Timer*>(job.placement());
  if (timer == nullptr || timer->kind == Timer::Kind::relayed) return std::nullopt;
  Phase phase{};
  Task task;
  {
    const Lock lock(mutex_);
    phase = timer->phase;
    if (phase == Phase::queued) {
      if (time_.until(timer->moment()).count() > 0) {
        watchlist_.add(job, waiter.mailbox(), runs_on_this_thread());
        tell_clock();
        return time_.manual() != nullptr ? never : Deadline(time_.on_steady(timer->moment()));
      }
      // Its entry stays behind, so the room that begin_run() needs may have to be made.
      queue_.reserve(timer->timeline);
      task = TaskAccess::adopt(*queue_.withdraw(job, *timer, Phase::taken).leak());
      begin_run(job);
      queue_.unreserve(timer->timeline);
    }
  }
  if (task) run_timer(task, nullptr);
  if (phase != Phase::handed_back) return never;
  // Either this pool is still handing it back, or a user has submitted it here as a plain task.
  if (state() < RunState::stopping) return std::nullopt;
  job.cancel();
  return never;
}

void ScheduledCore::sleep(Parker& parker, Deadline deadline) noexcept {
  os::WallAlarm* alarm = nullptr;
  {
    const Lock lock(mutex_);
    if (wall_alarm_) (alarm = &*wall_alarm_)->set(queue_.first_due(Timeline::wall));
  }
  if (alarm == nullptr) {
    parker.park(deadline);
  } else if (!parker.try_take()) {
    alarm->sleep(deadline);
  }
}

void ScheduledCore::interrupt(Parker& parker) noexcept {
  parker.unpark();
  const Lock lock(mutex_);
  if (wall_alarm_) wall_alarm_->interrupt();
}

bool ScheduledCore::is_idle() const noexcept {
  const Lock lock(mutex_);
  return runs_begun_ == runs_ended_.load() && posts_begun_ == posts_ended_.load() && !queue_.has_posts() &&
         !queue_.has_due_timer();
}

bool ScheduledCore::is_own_thread() const noexcept {
  return PoolCore::is_own_thread() || RunScope::count([&](const ScheduledCore* pool, const Timer& timer) {
                                        return pool == this && timer.kind == Timer::Kind::periodic;
                                      }) != 0;
}

std::size_t ScheduledCore::runs_on_this_thread() const noexcept {
  return RunScope::count([&](const ScheduledCore* pool, const Timer& /*timer*/) { return pool == this; });
}

ScheduledCore::Rest ScheduledCore::await_rest() noexcept {
  for (;;) {
    bool has_due_timer = false;
    {
      const Lock lock(mutex_);
      has_due_timer = queue_.has_due_timer();
      const Watchlist::Stall stall = watchlist_.stall(time_);
      if (stall.until <= time_.now()) {
        watchlist_.notify_due(time_);
      } else if (runs_begun_ - runs_ended_.load() <= stall.runs) {
        if (!has_due_timer) {
          return {runs_begun_, queue_.first_due()};
        }
        // Every thread waits for a later timer, so those that are due must wait too.
        if (std::cmp_greater_equal(stall.threads, workers_.headcount().total()))
          return {runs_begun_, stall.until};
      }
    }
    if (has_due_timer) notify(at_once);
    bool has_news = false;
    for (Spin spin(std::chrono::microseconds(20)); !has_news && spin.again();)
      has_news = clock_mover_.try_take();
    if (has_news) continue;
    const BlockedRegion blocked;
    clock_mover_.park();
  }
}

void ScheduledCore::describe(Snapshot& snapshot) {
  snapshot.core_threads = static_cast<std::uint64_t>(options_.core_threads);
  snapshot.max_threads = static_cast<std::uint64_t>(most_threads_);
  snapshot.queue_capacity = most_pending_;
  const Lock lock(mutex_);
  const std::chrono::nanoseconds due = queue_.first_due();
  if (due != end_of_time && snapshot.stats.queued != 0) snapshot.next_timer = due - time_.now();
}

}  // namespace filch::detail
