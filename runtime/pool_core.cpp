// How a task enters a pool, and is run or leaves.
#include <filch/detail/pool_core.hpp>

#include <functional>
#include <stdexcept>

namespace filch::detail {

constinit thread_local Context* current_context = nullptr;

namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_priority(int priority) {
  refuse_option("priority", std::to_string(priority), "needs a pool with a priority queue");
}

}  // namespace

[[gnu::always_inline]] inline Tally& PoolCore::count_in(Task& task) {
  check_not_inherited();
  if (!task) refuse_option("task", "empty", "must be callable");
  Tally& counts = tally();
  counts.add(Counter::submitted);
  if (probe().is_on()) probe().on_submit(task);
  return counts;
}

bool PoolCore::enter(Task& task) {
  Tally& counts = count_in(task);
  return TaskAccess::job(task) == nullptr || enrol(task, counts);
}

Task PoolCore::enter_unshared(FutureState& job) {
  job.retain_unshared();
  Task task = TaskAccess::adopt(job);
  count_in(task);
  job.enrol_unshared(*this);
  return task;
}

[[gnu::noinline]] bool PoolCore::enrol(Task& task, Tally& counts) noexcept {
  if (TaskAccess::job(task)->enrol(*this)) return true;
  counts.add(Counter::cancelled);
  counts.add(Counter::finished);
  TaskAccess::reset(task);
  settle();
  return false;
}

[[gnu::noinline]] bool PoolCore::leave(Task& task, Counter end) noexcept {
  FutureState* job = TaskAccess::job(task);
  if (job != nullptr && !job->unenrol(end == Counter::cancelled)) return false;
  Tally& counts = tally();
  counts.add(end);
  counts.add(Counter::finished);
  return true;
}

// The count in enter() comes before this look at the state, and settle() looks at them the other way round:
// either the task is refused, or the pool stays open for it.
Refusal PoolCore::offer_entered(Task& task, int priority) {
  if (!is_running()) return RejectReason::shut_down;
  try {
    return offer(task, priority);
  } catch (...) {
    leave(task, Counter::rejected);
    settle();
    throw;
  }
}

[[gnu::flatten]] void PoolCore::submit(Task& task, ExecutorFront* handle, int priority, Deadline deadline) {
  if (priority != 0 && !traits_.priorities) refuse_priority(priority);
  if (!enter(task)) return;
  if (const Refusal refusal = offer_entered(task, priority))
    refuse(task, *refusal, handle, priority, deadline);
}

[[gnu::noinline]] void PoolCore::submit_held(Task& task, ExecutorFront* handle, int priority,
                                             Deadline deadline) {
  check_not_inherited();
  const Hold hold(*this);
  submit(task, handle, priority, deadline);
}

Refusal PoolCore::try_submit(Task& task) {
  if (!enter(task)) return {};
  const Refusal refusal = offer_entered(task, 0);
  if (refusal) {
    leave(task, Counter::rejected);
    settle();
  }
  return refusal;
}

void PoolCore::refuse(Task& task, RejectReason reason, ExecutorFront* /*handle*/, int /*priority*/,
                      Deadline /*deadline*/) {
  leave(task, Counter::rejected);
  settle();
  throw rejection(reason);
}

RejectedExecution PoolCore::rejection(RejectReason reason) const {
  return RejectedExecution(reason, name(), reason == RejectReason::no_thread ? threads_.last_failure() : "");
}

std::exception_ptr PoolCore::rejection_error(RejectReason reason) const noexcept {
  try {
    return std::make_exception_ptr(rejection(reason));
  } catch (const std::bad_alloc&) {
    return std::current_exception();
  }
}

void PoolCore::drop_stranded(Task& task) noexcept {
  const std::exception_ptr error = rejection_error(RejectReason::no_thread);
  if (!TaskAccess::refuse(task, error)) runner_.report(error);
}

bool PoolCore::run(Task& task, Availability* worker) noexcept {
  if (TaskAccess::job(task) != nullptr) return run_queued_job(task, worker);
  Tally& counts = tally();
  if (std::exception_ptr error = runner_.run(counts, task, [](Task& body, const std::stop_token& stop) {
        std::exception_ptr thrown;
        try {
          TaskAccess::invoke(body, stop);
        } catch (...) {
          thrown = std::current_exception();
        }
        TaskAccess::reset(body);
        return thrown;
      })) [[unlikely]] {
    count_failure(std::move(error), counts);
  } else {
    counts.add(Counter::completed);
  }
  if (worker != nullptr) worker->on_available();
  counts.add(Counter::finished);
  return true;
}

[[gnu::noinline]] void PoolCore::count_failure(std::exception_ptr error, Tally& counts) noexcept {
  if (runner_.stop_requested() && is_cancellation(error)) return counts.add(Counter::cancelled);
  counts.add(Counter::failed);
  runner_.report(std::exchange(error, nullptr));
}

[[gnu::noinline]] bool PoolCore::run_queued_job(Task& task, Availability* worker) noexcept {
  FutureState& job = *TaskAccess::job(task);
  auto held = Ref<FutureState>::adopt(&job);
  TaskAccess::disown(task);
  if (!job.claim()) return false;
  run_job(job, std::move(held), worker);
  return true;
}

void PoolCore::run_job(FutureState& job, Ref<FutureState> held, Availability* worker) noexcept {
  Tally& counts = tally();
  run_body_of(job, counts);
  job.publish(std::move(held), worker);
  counts.add(Counter::finished);
}

void PoolCore::run_body_of(FutureState& job, Tally& counts) noexcept {
  if (std::exception_ptr error = runner_.run(counts, job, std::mem_fn(&FutureState::run_body))) [[unlikely]] {
    job.set_error(std::exchange(error, nullptr), runner_.stop_requested());
    counts.add(job.was_cancelled() ? Counter::cancelled : Counter::failed);
  } else {
    counts.add(Counter::completed);
  }
}

// The task whose future is being published is not finished yet, and so keeps the pool open.
bool PoolCore::try_run_next(FutureState& job) noexcept {
  if (!is_running() || probe().is_on() || !is_way_clear() || !job.claim()) return false;
  job.set_home(this);
  Tally& counts = tally();
  counts.add(Counter::submitted);
  run_body_of(job, counts);
  counts.add(Counter::finished);
  return true;
}

Stats PoolCore::stats() const {
  check_not_inherited();
  Stats stats = ledger_.stats();
  threads_.describe(stats);
  return stats;
}

void PoolCore::refuse_use(const char* why) const {
  throw std::logic_error("filch: pool '" + name() + "' cannot do that: " + why);
}

}  // namespace filch::detail
