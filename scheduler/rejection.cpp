// What becomes of a task that the pool has refused.
#include <algorithm>
#include <filch/detail/unwinding.hpp>

#include "thread_pool_core.hpp"

namespace filch::detail {

using namespace std::chrono_literals;

void ThreadPoolCore::refuse(Task& task, RejectReason reason, ExecutorFront* handle, int priority,
                            Deadline deadline) {
  using Kind = Rejection::Kind;
  const Rejection policy = settings().rejection;
  Refusal refusal = reason;
  try {
    if (reason == RejectReason::saturated && policy.kind() == Kind::discard_oldest) {
      refusal = replace_oldest(task, priority);
    } else if (reason == RejectReason::saturated && policy.kind() == Kind::block &&
               Context::in(this) == nullptr) {
      refusal = wait_for_room(task, priority, std::min(deadline, deadline_after(policy.timeout())));
    }
  } catch (...) {
    leave(task, Counter::rejected);
    settle();
    throw;
  }
  if (!refusal) return;

  const bool is_live = leave(task, Counter::rejected);
  settle();
  if (!is_live) return;
  const FreshStart fresh_start;
  if (policy.kind() == Kind::discard) {
    TaskAccess::refuse(task, rejection_error(*refusal));
  } else if (policy.kind() == Kind::caller_runs && *refusal != RejectReason::shut_down) {
    run_on_caller(task);
  } else if (policy.kind() == Kind::custom && !is_closed_.load()) {
    if (FutureState* job = TaskAccess::job(task)) job->mark_refused(*refusal);
    (*policy.handler())(std::move(task), *refusal,
                        handle != nullptr ? static_cast<ThreadPoolExecutor&>(*handle) : stand_in_.get());
  } else {
    throw rejection(*refusal);
  }
}

Refusal ThreadPoolCore::wait_for_room(Task& task, int priority, Deadline deadline) {
  // Behind a long queue, a wake-up for each freed place would cost more than most tasks do. So the first
  // sleep lasts until half the queue is free, but no longer than this.
  constexpr auto longest_nap = 1ms;
  const Limits limits = admission_.limits();
  const std::chrono::nanoseconds spin = limits.has_long_queue() ? 0us : 20us;

  const BlockedRegion blocked;
  WaitingRoom::Visit visit(admission_.room());
  for (bool naps = limits.has_long_queue();; naps = false) {
    const std::int64_t goal =
        naps ? admission_.released_when_free(limits.capacity / 2) : admission_.released() + 1;
    const bool is_first = visit.wake_at(goal);
    if (!naps || admission_.released() >= goal || !is_running()) {
      const Refusal refusal = admit(task, priority, {});
      if (refusal != RejectReason::saturated || std::chrono::steady_clock::now() >= deadline) return refusal;
    }
    if (is_stale(task)) return {};
    visit.sleep(is_first ? spin : 0us, naps ? std::min(deadline, deadline_after(longest_nap)) : deadline);
  }
}

// One task goes for one that comes, even if the queue is above a capacity that was lowered.
Refusal ThreadPoolCore::replace_oldest(Task& task, int priority) {
  Task victim;
  while (!take_victim(victim)) {
    // The places belong to tasks on their way in. If one of those waits for this call, both get in.
    yield_cpu();
    const Refusal refusal = admit(task, priority, {.has_evicted = PlaceInHand::count != 0});
    if (refusal != RejectReason::saturated) return refusal;
  }
  Grant grant;
  const Refusal refusal = obtain(grant, {.has_evicted = true});
  admission_.release();
  // The victim's continuations run last, when the new task no longer holds a place that it has not filled.
  const auto drop_victim = [&] { TaskAccess::refuse(victim, rejection_error(RejectReason::saturated)); };
  try {
    if (!refusal) deliver(grant, task, priority);
  } catch (...) {
    drop_victim();
    throw;
  }
  grant.recruit.reset();
  drop_victim();
  settle();
  return refusal;
}

void ThreadPoolCore::run_on_caller(Task& task) noexcept {
  std::exception_ptr error;
  try {
    task();
  } catch (...) {
    error = std::current_exception();
  }
  TaskAccess::reset(task);
  if (error) runner().report(error);
}

}  // namespace filch::detail
