// How timers enter a scheduled pool, move in it, and are withdrawn from it.
#include "scheduled_core.hpp"

#include <filch/detail/polite_lock.hpp>

namespace filch::detail {

using namespace std::chrono_literals;
using Phase = Timer::Phase;

namespace {

/// About what it costs to sleep and be woken. A worker that has a deadline to wait for does not spin.
constexpr auto spin_before_sleep = 20us;

/// Heap entries, dead ones included, are numbered in 32 bits.
constexpr std::int64_t most_slots = 1'000'000'000;

}  // namespace

ScheduledCore::ScheduledCore(ScheduledOptions options)
    : PoolCore(options, {}),
      options_(std::move(options)),
      most_threads_(std::max<std::int64_t>(options_.core_threads.checked("core_threads", 0), 1)),
      most_pending_(
          static_cast<std::size_t>(std::min(options_.max_pending.checked("max_pending", 1), most_slots))),
      time_(options_.clock),
      workers_(*this, *this, spin_before_sleep) {
  if (ManualTime* clock = time_.manual()) clock->attach(*this);
}

ScheduledCore::~ScheduledCore() {
  if (ManualTime* clock = time_.manual()) clock->detach(*this);
}

bool ScheduledCore::has_thread_for_task() noexcept {
  Headcount& headcount = workers_.headcount();
  if (workers_.grow(most_threads_) || headcount.alive() != 0) return true;
  // Another submitter is starting the first thread. Its factory may be waiting for this one.
  constexpr auto patience = 250ms;
  headcount.await_first(later(std::chrono::steady_clock::now(), patience));
  return headcount.total() != 0;
}

// Only tasks whose submitters ran out of patience with a factory can be left without a thread.
void ScheduledCore::reject_stranded() noexcept {
  for (Task task; workers_.headcount().total() == 0 && take_unrun(task); task = {}) {
    if (!leave(task, Counter::rejected)) continue;
    const std::exception_ptr error = rejection_error(RejectReason::no_thread);
    if (!TaskAccess::refuse(task, error)) runner().report(error);
  }
  settle();
}

/// Calls `enqueue` under the lock if there is a thread and room. That returns when a worker must look.
template <class Enqueue>
Refusal ScheduledCore::admit(Enqueue enqueue) {
  if (workers_.headcount().alive() < most_threads_ && !has_thread_for_task()) [[unlikely]] {
    reject_stranded();
    return RejectReason::no_thread;
  }
  Deadline due;
  {
    const PoliteLock lock(mutex_);
    // Under the lock, so that whatever a shutdown does to the queue comes after this task.
    if (!is_running()) return RejectReason::shut_down;
    if (queue_.pending() >= most_pending_) return RejectReason::saturated;
    due = enqueue();
    // Relaxed: it only chooses where the next timer's memory comes from.
    has_many_timers_.store(queue_.pending() >= TimerStore::worthwhile_timers, std::memory_order_relaxed);
  }
  notify(due);
  if (workers_.headcount().total() == 0) [[unlikely]] {
    reject_stranded();
  }
  return std::nullopt;
}

Refusal ScheduledCore::offer(Task& task, int /*priority*/) {
  Posts post(1);
  post.front().task = std::move(task);
  const std::chrono::nanoseconds now = time_.now();
  const Refusal refusal = admit([&]() FILCH_REQUIRES(mutex_) {
    queue_.add(post, now);
    return at_once;
  });
  if (refusal) task = std::move(post.front().task);
  return refusal;
}

void* ScheduledCore::block_for_timer(std::size_t size) {
  // Relaxed: as in admit().
  return has_many_timers_.load(std::memory_order_relaxed) ? store_->allocate(size) : nullptr;
}

void ScheduledCore::schedule(FutureState& state, Moment moment) {
  moment.since_epoch = std::max(moment.since_epoch, 0ns);
  Task task = TaskAccess::of(state);
  static_cast<void>(enter(task));
  bool must_change_beds = false;
  const auto add = [&]() FILCH_REQUIRES(mutex_) {
    if (moment.timeline == Timeline::wall) must_change_beds = prepare_wall_alarm();
    const std::uint64_t ticket = queue_.next_ticket();
    if (timer_of(state).kind == Timer::Kind::periodic) {
      auto& periodic = static_cast<Periodic&>(state);
      periodic.ticket = ticket;
      std::set<Periodic*> node{&periodic};
      queue_.reserve(moment.timeline);
      periodic_.merge(node);
    } else {
      queue_.reserve(moment.timeline);
    }
    TaskAccess::disown(task);
    return enqueue(Ref<FutureState>::adopt(&state), moment, ticket);
  };
  Refusal refusal = RejectReason::shut_down;
  try {
    if (is_running()) refusal = admit(add);
  } catch (...) {
    if (must_change_beds) workers_.wake_all();
    leave(task, Counter::rejected);
    settle();
    throw;
  }
  if (must_change_beds) workers_.wake_all();
  if (refusal) refuse(task, *refusal, 0, never);
}

/// True if it is new, in which case no worker sleeps on it yet.
bool ScheduledCore::prepare_wall_alarm() {
  if (wall_alarm_ || time_.manual() != nullptr) return false;
  wall_alarm_.emplace();
  return true;
}

/// Returns the deadline to `notify` the workers of.
Deadline ScheduledCore::enqueue(Ref<FutureState> state, Moment moment, std::uint64_t ticket) noexcept {
  const bool is_first_on_wall =
      moment.timeline == Timeline::wall && moment.since_epoch < queue_.first_due(Timeline::wall);
  queue_.add(std::move(state), moment, ticket);
  if (time_.manual() != nullptr) return time_.until(moment) == 0ns ? at_once : never;
  if (is_first_on_wall) {
    wall_alarm_->set(moment.since_epoch);
    return Deadline(time_.on_steady(moment));
  }
  if (moment.timeline == Timeline::wall || moment.since_epoch >= next_look_) return never;
  next_look_ = moment.since_epoch;
  return Deadline(next_look_);
}

bool ScheduledCore::reschedule(FutureState& state, std::chrono::nanoseconds delay) {
  check_not_inherited();
  const Moment moment{later(time_.now(), delay), Timeline::steady};
  Timer& timer = timer_of(state);
  Deadline due;
  {
    const PoliteLock lock(mutex_);
    if (timer.phase != Phase::queued || state.is_claimed() || !keeps(options_.run_delayed_after_shutdown)) {
      return false;
    }
    queue_.reserve(Timeline::steady);
    due = enqueue(queue_.withdraw(state, Phase::outside), moment, queue_.next_ticket());
    watchlist_.notify(state);
    queue_.sweep();
  }
  notify(due);
  tell_clock();
  settle();
  return true;
}

std::chrono::nanoseconds ScheduledCore::delay_of(FutureState& state) const {
  check_not_inherited();
  const Timer& timer = timer_of(state);
  const Lock lock(mutex_);
  return timer.phase == Phase::queued ? time_.until(timer.moment()) : 0ns;
}

bool ScheduledCore::repeat(Periodic& task, Availability* worker) noexcept {
  Deadline due;
  {
    const PoliteLock lock(mutex_);
    if (!keeps(options_.run_periodic_after_shutdown) || !task.unclaim()) return false;
    due = enqueue(Ref<FutureState>(&task), task.cadence().planned(), task.ticket);
    end_run();
  }
  // A worker that is available watches the deadline itself, and no other is woken for it.
  if (worker != nullptr) worker->on_available();
  notify(due);
  return true;
}

void ScheduledCore::retire(Periodic& task) noexcept {
  const Lock lock(mutex_);
  forget(task, Phase::outside);
}

/// Gives up what a queued or taken timer holds in the pool.
void ScheduledCore::forget(FutureState& state, Phase next) noexcept {
  Timer& timer = timer_of(state);
  if (timer.phase == Phase::queued) {
    queue_.withdraw(state, next);  // The caller has a reference too.
    if (!watchlist_.empty()) watchlist_.remove(state);
  } else if (timer.kind == Timer::Kind::periodic) {
    queue_.unreserve(timer.timeline);
  }
  timer.phase = next;
  if (timer.kind == Timer::Kind::periodic) periodic_.erase(static_cast<Periodic*>(&state));
}

void ScheduledCore::on_withdrawn(FutureState& job) noexcept {
  const auto* timer = static_cast<Timer*>(job.placement());
  Posts stale;
  std::optional<TimerQueue::Surplus> surplus;
  const PoliteLock lock(mutex_);
  if (timer == nullptr || timer->phase == Phase::outside || timer->phase == Phase::handed_back) {
    queue_.note_stale_post();
    queue_.sweep_posts(stale);
  } else {
    // A periodic run that loses its claim does nothing more.
    if (timer->kind == Timer::Kind::periodic && timer->phase == Phase::taken) end_run();
    forget(job, Phase::outside);
  }
  queue_.sweep();
  if (queue_.pending() == 0) queue_.shed(surplus.emplace());
  tell_clock();
}

}  // namespace filch::detail
