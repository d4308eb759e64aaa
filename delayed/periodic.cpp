#include <filch/detail/periodic.hpp>

#include "scheduled_core.hpp"

namespace filch::detail {
namespace {

/// Whether an executor that refused with `why` will never take a task again.
bool is_final_refusal(const std::exception_ptr& why) noexcept {
  try {
    std::rethrow_exception(why);
  } catch (const RejectedExecution& rejection) {
    return rejection.reason() == RejectReason::shut_down;
  } catch (...) {
    return false;
  }
}

/// The callable may own the task's handle, so both its call and its destructor count as inside the run.
template <class F>
class PeriodicJob final : public Job<F, Periodic> {
 public:
  using Job<F, Periodic>::Job;

 private:
  void invoke(const std::stop_token& pool_stop) override {
    const RunScope scope(nullptr, *this);
    Job<F, Periodic>::invoke(pool_stop);
  }
  void discard() noexcept override {
    const RunScope scope(nullptr, *this);
    Job<F, Periodic>::discard();
    this->discard_cadence();
  }
};

}  // namespace

Ref<Periodic> make_periodic(ScheduledCore& pool, Cadence cadence, const PeriodicOptions& options, Task body,
                            bool takes_stop_token) {
  const auto make = [&]<class F>(F f) -> Ref<Periodic> {
    return make_ref<PeriodicJob<F>>(std::in_place, std::move(f), pool, std::move(cadence), options);
  };
  if (!takes_stop_token) return make(std::move(body));
  return make(
      [body = std::move(body)](const std::stop_token& stop) mutable { TaskAccess::invoke(body, stop); });
}

/// One run, as a task of another executor. It takes the periodic task's claim only when it starts, so that
/// cancelling never waits for that executor's queue.
class Periodic::Errand final : public FutureState, public InBlock<Errand> {
 public:
  explicit Errand(Periodic& task) noexcept : task_(&task) {}

 private:
  void invoke(const std::stop_token& stop) override { std::exchange(task_, {})->run_elsewhere(stop); }
  void discard() noexcept override {
    if (task_) std::exchange(task_, {})->miss_run(take_error());
  }

  Ref<Periodic> task_;
};

Periodic::Periodic(ScheduledCore& pool, Cadence cadence, const PeriodicOptions& options)
    : TimerState(Kind::periodic),
      pool_(&pool),
      executor_(options.executor),
      cadence_(std::move(cadence)),
      stop_on_error_(options.stop_on_error) {
  abandon();  // It has no reader, so if it is handed back and then throws, that is reported.
}

Periodic::~Periodic() = default;

bool Periodic::is_running_here() const noexcept {
  return RunScope::count([&](const ScheduledCore* /*pool*/, const Timer& timer) { return &timer == this; }) !=
         0;
}

void Periodic::stop() noexcept {
  const Ref<Periodic> alive(this);
  is_stopping_.store(true);
  // A run may give its claim back after cancel() has failed to take it and before the stop request is there.
  if (!cancel()) drop(nullptr);
}

void Periodic::await_end() {
  if (Context::in(pool_.get()) != nullptr) has_waiting_worker_.store(true);
  wait();
}

void Periodic::fire(Availability* worker) noexcept {
  if (!executor_) return run_here(worker);
  try {
    send_errand();
  } catch (const std::bad_alloc&) {
    miss_run(std::current_exception());
  }
}

// A waiter registers before it looks whether the errand is queued, and this posts after queueing it.
void Periodic::send_errand() {
  const Ref<FutureState> errand = make_ref<Errand>(*this);
  Ref<FutureState> other = errand;
  {
    const Lock lock(mutex_);
    std::swap(errand_, other);
  }
  executor_.hand_over(errand);
  const Lock lock(mutex_);
  for (const Ref<Mailbox>& mailbox : waiters_) mailbox->post(*errand);
}

void Periodic::trace(Waiter& waiter) {
  if (Context::in(static_cast<PoolCore*>(executor_.pool_.get())) == nullptr) return;
  const Lock lock(mutex_);
  waiters_.push_back(waiter.mailbox());
  if (errand_) waiter.depends_on(*errand_);
}

std::exception_ptr Periodic::call_body(const std::stop_token& stop) noexcept {
  cadence_.start_run(pool_->time());
  try {
    invoke(stop);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void Periodic::run_here(Availability* worker) noexcept {
  if (!claim()) return;
  const RunScope scope(pool_.get(), *this);
  TaskRunner& runner = pool_->runner();
  std::exception_ptr error =
      runner.run(pool_->tally(), *this,
                 [](Periodic& self, const std::stop_token& stop) { return self.call_body(stop); });
  finish_run(std::move(error), runner.stop_token(), worker);
}

void Periodic::run_elsewhere(const std::stop_token& stop) noexcept {
  if (pool_->is_inherited() || !claim()) return;
  const RunScope scope(pool_.get(), *this);
  finish_run(call_body(stop), stop, nullptr);
}

void Periodic::miss_run(const std::exception_ptr& why) noexcept {
  if (pool_->is_inherited() || !claim()) return;
  const RunScope scope(pool_.get(), *this);
  cadence_.start_run(pool_->time());
  missed_.fetch_add(1);
  if (why) pool_->runner().report(why);
  go_on(why && (stop_on_error_ || is_final_refusal(why)), nullptr);
}

void Periodic::finish_run(std::exception_ptr error, const std::stop_token& stop,
                          Availability* worker) noexcept {
  if (error && (is_stopping_.load() || stop.stop_requested()) && is_cancellation(error)) error = nullptr;
  runs_.fetch_add(1);
  const bool is_fatal = error && stop_on_error_;
  if (error) pool_->runner().report(std::exchange(error, nullptr));
  go_on(is_fatal, worker);
}

void Periodic::go_on(bool is_fatal, Availability* worker) noexcept {
  if (is_fatal) return end(Counter::failed);
  try {
    if (const std::uint64_t skipped = cadence_.plan_next(pool_->time())) missed_.fetch_add(skipped);
  } catch (...) {
    pool_->runner().report(std::current_exception());
    return end(Counter::failed);
  }
  if (cadence_.has_ended()) return end(Counter::completed);
  if (!pool_->repeat(*this, worker)) return end(Counter::cancelled);
  // A worker settles when it runs out of work.
  if (worker == nullptr) pool_->settle();
  // That waiter stores its flag before it looks at the claim, which repeat() has given back.
  if (has_waiting_worker_.load()) nudge();
}

void Periodic::end(Counter outcome) noexcept {
  pool_->retire(*this);
  discard();
  Tally& counts = pool_->tally();
  counts.add(outcome);
  publish();
  counts.add(Counter::finished);
  pool_->end_run();
  pool_->settle();
}

}  // namespace filch::detail
