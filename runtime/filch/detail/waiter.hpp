// A wait without a time-out. On a pool's thread it runs the awaited tasks that are still queued there.
#pragma once

#include <filch/detail/future_state.hpp>
#include <filch/detail/mutex.hpp>
#include <map>
#include <vector>

namespace filch::detail {

/// Where a Waiter is told that a state it depends on may have become runnable. It may outlive the wait.
class Mailbox : public RefCounted {
 public:
  explicit Mailbox(FutureState& target) : target_(&target) {}

  /// Runs no user code, so it may be called under a lock.
  void post(FutureState& state) noexcept;

 private:
  friend class Waiter;
  Mutex mutex_;
  FutureState* target_ FILCH_GUARDED_BY(mutex_);  // Null once the wait is over.
  std::vector<Ref<FutureState>> posted_ FILCH_GUARDED_BY(mutex_);
  bool has_overflowed_ FILCH_GUARDED_BY(mutex_) = false;
};

class Waiter {
 public:
  explicit Waiter(FutureState& target) noexcept : target_(target) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  /// Returns when the target is ready.
  void wait();

  /// The target waits for `state`. The one added last is looked at first.
  void depends_on(FutureState& state) { untraced_.emplace_back(&state); }

  Ref<Mailbox> mailbox();

  /// Runs `state` if it is queued and due in a pool that this thread works for.
  void try_to_run(FutureState& state);

 private:
  void trace_all();
  void read_mail();
  Deadline run_what_is_due();

  FutureState& target_;
  Deadline target_turn_ = never;  // Kept apart, as the target is asked about after every wake-up.
  std::vector<Ref<FutureState>> untraced_;
  std::multimap<Deadline, Ref<FutureState>> not_yet_due_;
  Ref<Mailbox> mailbox_;
};

}  // namespace filch::detail
