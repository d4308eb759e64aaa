// The future states of timers.
#pragma once

#include <chrono>
#include <cstdint>
#include <filch/detail/continuation.hpp>
#include <filch/detail/huge_blocks.hpp>
#include <filch/detail/job.hpp>
#include <filch/duration.hpp>
#include <filch/executor.hpp>

namespace filch::detail {

class RunScope;
class ScheduledCore;

/// Which clock a time is on.
enum class Timeline : std::uint8_t { steady, wall };

/// A time as the distance from its clock's epoch.
struct Moment {
  std::chrono::nanoseconds since_epoch;
  Timeline timeline;
};

/// What a scheduled pool keeps in a state. The pool's lock guards all but `kind`.
struct Timer : Placement {
  enum class Kind : std::uint8_t { one_shot, periodic, relayed };
  enum class Phase : std::uint8_t {
    outside,      ///< Not scheduled yet, or over.
    queued,       ///< In the heap.
    taken,        ///< Due, and running or about to.
    handed_back,  ///< Taken out by `shutdown_now`.
  };

  explicit Timer(Kind of_kind) noexcept : kind(of_kind) {}

  [[nodiscard]] Moment moment() const noexcept { return {due, timeline}; }

  std::chrono::nanoseconds due{};
  std::uint32_t slot = 0;  ///< The number of its heap entry.
  const Kind kind;
  Phase phase = Phase::outside;
  Timeline timeline = Timeline::steady;
};

/// For a state that is known to be a timer.
inline Timer& timer_of(FutureState& state) noexcept { return static_cast<Timer&>(*state.placement()); }

template <class T>
class TimerState : public ValueState<T>, public Timer {
 public:
  explicit TimerState(Kind of_kind) noexcept : Timer(of_kind) {}
  Placement* placement() noexcept final { return this; }

  /// The timer that does the timing for this state.
  virtual FutureState& timing() noexcept { return *this; }
};

template <class F>
using OneShot = Job<F, TimerState<ResultOf<F>>>;

/// A pool that has very many timers keeps their states on huge pages, if their size is one of these. They are
/// cancelled and fired in no order, so on ordinary pages each would cost a TLB miss.
inline constexpr std::size_t largest_stored_timer = 128, stored_timer_step = 8;

/// A one-shot timer in such a block.
template <class F>
class StoredOneShot final : public OneShot<F> {
 public:
  using OneShot<F>::OneShot;
  static void* operator new(std::size_t /*size*/, void* block) noexcept { return block; }
  static void operator delete(void* block) noexcept { HugeBlocks::deallocate(block); }
  static void operator delete(void* block, void* /*place*/) noexcept { HugeBlocks::deallocate(block); }
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local const RunScope* innermost_run;

/// While one is alive, its thread is inside `timer`'s run. If there is a `pool`, its clock waits for the run.
class RunScope {
 public:
  RunScope(const ScheduledCore* pool, const Timer& timer) noexcept
      : pool_(pool), timer_(timer), outer_(std::exchange(innermost_run, this)) {}
  RunScope(const RunScope&) = delete;
  RunScope& operator=(const RunScope&) = delete;
  ~RunScope() { innermost_run = outer_; }

  /// How many of the calling thread's scopes satisfy `matches(pool, timer)`.
  template <class Predicate>
  static std::size_t count(Predicate matches) {
    std::size_t found = 0;
    for (const RunScope* scope = innermost_run; scope != nullptr; scope = scope->outer_) {
      if (matches(scope->pool_, scope->timer_)) ++found;
    }
    return found;
  }

 private:
  const ScheduledCore* pool_;
  const Timer& timer_;
  const RunScope* outer_;
};

/// Ties a body that runs on another executor to the timer that does the timing.
struct TimerRelay {
  /// Schedules `trigger`, after which `state` is passed on by `link`.
  void start(ScheduledCore& core, Moment moment, FutureState& state, Link& link);
  [[nodiscard]] RunScope enter_run(const Timer& timer) const noexcept;

  Ref<FutureState> trigger;
  Ref<PoolReferences> pool;
};

template <class F>
class RelayedJob final : public OneShot<F>, public TimerRelay {
  using Base = OneShot<F>;

 public:
  template <class G>
  RelayedJob(ExecutorRef executor, G&& f)
      : Base(std::in_place, std::forward<G>(f), Timer::Kind::relayed), link_(*this, std::move(executor)) {}

  void start(ScheduledCore& core, Moment moment) { TimerRelay::start(core, moment, *this, link_); }

 private:
  FutureState& timing() noexcept override { return *trigger; }
  void invoke(const std::stop_token& pool_stop) override {
    const RunScope scope = enter_run(*this);
    Base::invoke(pool_stop);
  }
  void discard() noexcept override {
    link_.cut();
    trigger->drop(nullptr);
    Base::discard();
  }
  void trace(Waiter& waiter) override { link_.trace(waiter); }

  Link link_;
};

}  // namespace filch::detail
