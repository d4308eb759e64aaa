#include "thread_pool_core.hpp"

#include <algorithm>
#include <filch/snapshot.hpp>

#include <filch/detail/boxes.hpp>

namespace filch::detail {
namespace {

using namespace std::chrono_literals;

/// About twice what it costs to sleep and be woken.
constexpr auto spin_before_sleep = 40us;

bool takes_priorities(const WorkQueue& queue) {
  return queue.kind() == WorkQueue::Kind::priority || queue.kind() == WorkQueue::Kind::custom;
}

std::unique_ptr<Backlog> make_backlog(const WorkQueue& queue) {
  if (queue.kind() == WorkQueue::Kind::priority) return make_priority_backlog();
  if (queue.kind() == WorkQueue::Kind::unordered) return make_unordered_backlog();
  if (queue.kind() != WorkQueue::Kind::custom) return make_fifo_backlog();
  std::unique_ptr<CustomQueue> custom = (*queue.factory())();
  if (!custom) refuse_option("queue", "custom", "its factory returned null");
  return make_custom_backlog(std::move(custom));
}

[[gnu::cold, gnu::noinline]] void drop_all(Backlog& backlog) noexcept {
  for (Task stale; backlog.pop(stale);) TaskAccess::reset(stale);
}

/// False if the task's future was cancelled on the way in.
bool take_place(Task& task) noexcept {
  FutureState* job = TaskAccess::job(task);
  return job == nullptr || job->take_place();
}

}  // namespace

ThreadPoolCore::ThreadPoolCore(ThreadPoolOptions options)
    : PoolCore(options, {.serial = options.serial, .priorities = takes_priorities(options.queue)}),
      first_options_(std::move(options)),
      settings_(Settings::of(first_options_)),
      backlog_(make_backlog(settings_.queue)),
      workers_(*this, *this, spin_before_sleep),
      admission_(workers_.headcount(), settings_.limits()) {}

Refusal ThreadPoolCore::offer(Task& task, int priority) {
  if (!admission_.take_lent_place()) return admit(task, priority, {});
  enqueue(task, priority);
  return {};
}

[[gnu::noinline]] Refusal ThreadPoolCore::admit(Task& task, int priority, Admission::Request request) {
  Grant grant;
  const Refusal refusal = obtain(grant, request);
  if (!refusal) deliver(grant, task, priority);
  return refusal;
}

bool ThreadPoolCore::try_execute(Task (*make)(void*), void* maker) {
  const Hold hold(*this);
  Grant grant;
  if (!is_running() || (!admission_.take_lent_place() && obtain(grant, {}))) {
    for (const Counter counter : {Counter::submitted, Counter::rejected, Counter::finished})
      tally().add(counter);
    return false;
  }
  Task task;
  try {
    const PlaceInHand place;
    task = make(maker);
    static_cast<void>(enter(task));
  } catch (...) {
    admission_.release();
    throw;
  }
  if (!task) {
    admission_.release();
    return true;
  }
  try {
    deliver(grant, task, 0);
  } catch (...) {
    leave(task, Counter::rejected);
    throw;
  }
  return true;
}

Refusal ThreadPoolCore::obtain(Grant& grant, Admission::Request request) noexcept {
  for (;;) {
    if (!is_running()) return RejectReason::shut_down;
    switch (admission_.decide(request)) {
      case Admission::Verdict::place:
        grant.may_strand = !request.may_await;
        return {};
      case Admission::Verdict::start_thread:
        grant.recruit = start_reserved_thread();
        if (grant.recruit) return {};
        request.may_start = false;
        rescue_stranded();
        break;
      case Admission::Verdict::await_thread:
        request.may_await = workers_.headcount().await_first();
        break;
      case Admission::Verdict::saturated:
        return RejectReason::saturated;
      case Admission::Verdict::no_thread:
        return RejectReason::no_thread;
    }
  }
}

void ThreadPoolCore::deliver(Grant& grant, Task& task, int priority) {
  if (!grant.recruit) {
    enqueue(task, priority);
    if (grant.may_strand) rescue_stranded();
  } else if (take_place(task)) {
    WorkerLoop::assign(grant.recruit, task);
  } else {
    admission_.release();
  }
}

[[gnu::always_inline]] inline void ThreadPoolCore::enqueue(Task& task, int priority) {
  if (!take_place(task)) return admission_.release();
  const bool is_job = TaskAccess::job(task) != nullptr;
  try {
    if (TaskAccess::move_runs_user_code(task)) {
      const PlaceInHand place;
      put_in_box(task);
    }
    backlog_->push(task, priority);
  } catch (...) {
    const PlaceInHand place;
    unpack(task);
    give_up_place(task);
    throw;
  }
  workers_.notify();
  // A job that was cancelled on its way in has let the pool end, and would keep it in memory.
  if (is_job && !is_running() && threads().is_closed()) drop_all(*backlog_);
}

// A job that is cancelled meanwhile frees its place in on_withdrawn(), so the two must race for it.
void ThreadPoolCore::give_up_place(Task& task) noexcept {
  FutureState* job = TaskAccess::job(task);
  if (job == nullptr || job->give_up_place()) return admission_.release();
  stale_.fetch_sub(1);
}

WorkerLoop::Recruit ThreadPoolCore::start_reserved_thread() noexcept {
  WorkerLoop::Recruit recruit = workers_.recruit();
  if (recruit) {
    admission_.on_started();
  } else {
    admission_.on_start_failed();
    // With the last hope of a thread gone, no place will ever be freed for those who wait.
    if (workers_.headcount().total() == 0) admission_.room().wake_all();
  }
  return recruit;
}

bool ThreadPoolCore::start_reserved_idle_thread() noexcept {
  const WorkerLoop::Recruit recruit = start_reserved_thread();
  if (recruit) admission_.release();
  return static_cast<bool>(recruit);
}

// Only tasks whose submitters ran out of patience with a factory can be left without a thread.
void ThreadPoolCore::rescue_stranded() noexcept {
  if (!admission_.is_stranded()) return;
  if (admission_.reserve_thread_for_backlog() && start_reserved_idle_thread()) return;
  for (Task task; admission_.is_stranded() && take_victim(task);) {
    admission_.release();
    drop_stranded(task);
  }
  settle();
}

std::size_t ThreadPoolCore::prestart_core_threads() {
  std::size_t started = 0;
  // With a short keep-alive, the first may time out before the last has started.
  const auto core = static_cast<std::size_t>(admission_.limits().core);
  while (started < core && is_running() && admission_.reserve_core_thread() && start_reserved_idle_thread())
    ++started;
  rescue_stranded();
  return started;
}

Deadline ThreadPoolCore::poll(Task& task) noexcept {
  backlog_->pop(task);
  return never;
}

void ThreadPoolCore::run(Task& task, Availability& worker) noexcept {
  unpack(task);
  if (!PoolCore::run(task, &worker)) stale_.fetch_sub(1);
}

void ThreadPoolCore::drain(std::vector<Task>& tasks) {
  while (!backlog_->is_empty()) {
    if (backlog_->pop(tasks.emplace_back())) {
      unpack(tasks.back());
      give_up_place(tasks.back());
    } else {
      tasks.pop_back();
    }
  }
}

/// Takes the next live task to evict, and counts it as rejected. The caller must release its place.
bool ThreadPoolCore::take_victim(Task& task) noexcept {
  while (backlog_->evict(task)) {
    const PlaceInHand place;
    unpack(task);
    if (leave(task, Counter::rejected)) return true;
    stale_.fetch_sub(1);
    TaskAccess::reset(task);
  }
  return false;
}

void ThreadPoolCore::on_withdrawn(FutureState& job) noexcept {
  constexpr std::int64_t fewest_to_sweep = 64;
  // Without a place, its producer may be waiting for one.
  if (!job.holds_place()) return admission_.room().wake_all();
  admission_.release();
  const std::int64_t stale = stale_.fetch_add(1) + 1;
  if (stale >= fewest_to_sweep && 2 * stale > backlog_->size()) sweep();
}

void ThreadPoolCore::sweep() noexcept {
  if (is_sweeping_.exchange(true)) return;
  std::optional<StaleTasks> stale;
  try {
    backlog_->sweep(stale.emplace(static_cast<std::size_t>(backlog_->size())));
  } catch (...) {  // Workers skip the stale tasks that stay
  }
  if (stale) stale_.fetch_sub(stale->size());
  is_sweeping_.store(false);
}

void ThreadPoolCore::change(const std::function<void(Settings&)>& edit) {
  std::optional<Settings> other;  // Outlives the lock, as it may hold the last reference to a user's handler.
  {
    const Lock lock(settings_mutex_);
    edit(other.emplace(settings_));
    other->check();
    std::swap(settings_, *other);
    admission_.set_limits(settings_.limits());
  }
  workers_.wake_all();
  while (state() < RunState::stopping && admission_.reserve_thread_for_backlog() &&
         start_reserved_idle_thread()) {
  }
  rescue_stranded();
  admission_.room().wake_all();
}

Settings ThreadPoolCore::settings() const {
  const Lock lock(settings_mutex_);
  return settings_;
}

ThreadPoolOptions ThreadPoolCore::options() const {
  ThreadPoolOptions options = first_options_;
  settings().copy_to(options);
  return options;
}

Stats ThreadPoolCore::stats() const {
  Stats stats = PoolCore::stats();
  // The ledger also counts the tasks of blocked producers, and those on their way to an idle worker.
  const std::int64_t stored = admission_.limits().capacity == 0 ? 0 : backlog_->size() - stale_.load();
  stats.queued = std::min(stats.queued, static_cast<std::uint64_t>(std::max<std::int64_t>(stored, 0)));
  return stats;
}

void ThreadPoolCore::describe(Snapshot& snapshot) {
  const Limits limits = admission_.limits();
  snapshot.core_threads = static_cast<std::uint64_t>(limits.core);
  snapshot.max_threads = static_cast<std::uint64_t>(limits.max);
  snapshot.queue_capacity = static_cast<std::uint64_t>(limits.capacity);
}

}  // namespace filch::detail
