// How timers enter a scheduled pool and move in it.
#include "scheduled_core.hpp"

#include <filch/detail/polite_lock.hpp>

namespace filch::detail {

using namespace std::chrono_literals;
using Phase = Timer::Phase;

namespace {

/// About what it costs to sleep and be woken. A worker that has a deadline to wait for does not spin.
constexpr auto spin_before_sleep = 20us;

/// With fewer than this, the unused part of a huge page would matter.
constexpr std::size_t many_timers = 131'072;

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

[[gnu::noinline]] bool ScheduledCore::has_thread_for_task() noexcept {
  Headcount& headcount = workers_.headcount();
  if (workers_.grow(most_threads_) || headcount.alive() != 0) return true;
  headcount.await_first();
  return headcount.total() != 0;
}

// Only tasks whose submitters ran out of patience with a factory can be left without a thread.
[[gnu::noinline]] void ScheduledCore::reject_stranded() noexcept {
  for (Task task; workers_.headcount().total() == 0 && take_unrun(task); task = {}) {
    if (leave(task, Counter::rejected)) drop_stranded(task);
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
  }
  notify(due);
  if (workers_.headcount().total() == 0) [[unlikely]] {
    reject_stranded();
  }
  return {};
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

[[gnu::noinline]] void ScheduledCore::note_many_timers(bool has_many) {
  for (std::size_t i = 0; i < stores_.size(); ++i) {
    if (!stores_[i]) stores_[i] = make_ref<HugeBlocks>((i + 1) * stored_timer_step);
  }
  has_many_timers_.store(has_many);
}

void* ScheduledCore::block_for_timer(std::size_t size) {
  return has_many_timers_.load() ? stores_[size / stored_timer_step - 1]->allocate() : nullptr;
}

[[gnu::flatten]] void ScheduledCore::schedule(FutureState& state, Moment moment) {
  moment.since_epoch = std::max(moment.since_epoch, 0ns);
  Task task = enter_unshared(state);
  bool must_change_beds = false;
  const auto add = [&]() FILCH_REQUIRES(mutex_) {
    if (moment.timeline == Timeline::wall) must_change_beds = prepare_wall_alarm();
    if (const bool has_many = queue_.pending() >= many_timers; has_many != has_many_timers_.load())
      note_many_timers(has_many);
    const std::uint64_t ticket = queue_.next_ticket();
    Timer& timer = timer_of(state);
    if (timer.kind == Timer::Kind::periodic) [[unlikely]] {
      list_periodic(static_cast<Periodic&>(state), moment.timeline, ticket);
    } else {
      queue_.reserve(moment.timeline);
    }
    TaskAccess::disown(task);
    return enqueue(Ref<FutureState>::adopt(&state), timer, moment, ticket);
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
  if (refusal) refuse(task, *refusal, nullptr, 0, never);
}

/// Reserves its room too.
[[gnu::noinline]] void ScheduledCore::list_periodic(Periodic& task, Timeline timeline, std::uint64_t ticket) {
  task.ticket = ticket;
  std::set<Periodic*> node{&task};
  queue_.reserve(timeline);
  periodic_.merge(node);
}

/// True if it is new, in which case no worker sleeps on it yet.
[[gnu::noinline]] bool ScheduledCore::prepare_wall_alarm() {
  if (wall_alarm_ || time_.manual() != nullptr) return false;
  wall_alarm_.emplace();
  return true;
}

/// Returns the deadline to `notify` the workers of.
Deadline ScheduledCore::enqueue(Ref<FutureState> state, Timer& timer, Moment moment,
                                std::uint64_t ticket) noexcept {
  const bool is_first_on_wall =
      moment.timeline == Timeline::wall && moment.since_epoch < queue_.first_due(Timeline::wall);
  queue_.add(std::move(state), timer, moment, ticket);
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
    due = enqueue(queue_.withdraw(state, timer, Phase::outside), timer, moment, queue_.next_ticket());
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
    due = enqueue(Ref<FutureState>(&task), task, task.cadence().planned(), task.ticket);
    end_run();
  }
  // A worker that is available watches the deadline itself, and no other is woken for it.
  if (worker != nullptr) worker->on_available();
  notify(due);
  return true;
}

}  // namespace filch::detail
