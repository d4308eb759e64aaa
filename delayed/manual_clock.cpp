#include <filch/manual_clock.hpp>

#include <algorithm>
#include <stdexcept>

#include "scheduled_core.hpp"
#include "time_source.hpp"

namespace filch {
namespace detail {
namespace {

using std::chrono::nanoseconds;

// A timer at the end of time is never due.
nanoseconds reachable(nanoseconds time) { return std::min(time, end_of_time - nanoseconds(1)); }

nanoseconds checked_step(Duration time) {
  const nanoseconds step = time.get("time");
  if (step.count() < 0) refuse_option("time", std::to_string(step.count()) + "ns", "must not be negative");
  return step;
}

nanoseconds checked_wall_time(std::chrono::system_clock::time_point wall_time) {
  const nanoseconds time = Duration(wall_time.time_since_epoch());
  if (time.count() < 0) {
    refuse_option("wall_time", std::to_string(time.count()) + "ns", "must not be before 1970");
  }
  return reachable(time);
}

}  // namespace

ManualTime::ManualTime(nanoseconds wall_time)
    : steady_(std::chrono::steady_clock::now().time_since_epoch()), wall_(wall_time) {}

void ManualTime::attach(ScheduledCore& pool) {
  const Lock lock(mutex_);
  pools_.push_back(&pool);
}

void ManualTime::detach(ScheduledCore& pool) noexcept {
  const Lock lock(mutex_);
  std::erase(pools_, &pool);
}

std::vector<Ref<ScheduledCore>> ManualTime::pools() {
  std::vector<Ref<ScheduledCore>> alive;
  const Lock lock(mutex_);
  for (ScheduledCore* pool : pools_) {
    alive.emplace_back();
    if (pool->try_retain()) {
      alive.back() = Ref<ScheduledCore>::adopt(pool);
    } else {
      alive.pop_back();
    }
  }
  return alive;
}

void ManualTime::expect(FutureState& body) {
  const Lock lock(mutex_);
  if (!is_closed_) expected_.emplace_back(&body);
}

void ManualTime::close() noexcept {
  std::vector<Ref<FutureState>> bodies;
  const Lock lock(mutex_);
  is_closed_ = true;
  bodies.swap(expected_);
}

void ManualTime::await_expected() {
  std::vector<Ref<FutureState>> bodies;
  {
    const Lock lock(mutex_);
    bodies.swap(expected_);
  }
  for (const Ref<FutureState>& body : bodies) body->wait_until(never);
}

void ManualTime::check_may_move() {
  for (const Ref<ScheduledCore>& pool : pools()) {
    pool->check_not_inherited();
    if (Context::in(pool.get()) != nullptr || pool->runs_on_this_thread() != 0) {
      throw std::logic_error("filch: a ManualClock cannot be moved by a task of its pool '" + pool->name() +
                             "', which it would wait for");
    }
  }
}

void ManualTime::move_to(nanoseconds time) {
  const nanoseconds step = reachable(time) - steady_.load();
  wall_.store(reachable(later(wall_.load(), step)));
  steady_.store(reachable(time));
}

// A run in one pool can make a timer due in another, so this ends only after a round without a run.
nanoseconds ManualTime::run_what_is_due() {
  for (std::uint64_t runs_before = UINT64_MAX;;) {
    std::uint64_t runs = 0;
    nanoseconds next_stop = end_of_time;
    for (const Ref<ScheduledCore>& pool : pools()) {
      const ScheduledCore::Rest rest = pool->await_rest();
      runs += rest.runs;
      next_stop = std::min(next_stop, rest.next_stop);
    }
    if (std::exchange(runs_before, runs) == runs) return next_stop;
    await_expected();
  }
}

void ManualTime::advance(nanoseconds time) {
  check_may_move();
  const Lock lock(moving_);
  const nanoseconds target = reachable(later(steady_.load(), time));
  for (nanoseconds stop = run_what_is_due(); steady_.load() < target; stop = run_what_is_due()) {
    move_to(std::clamp(stop, steady_.load(), target));
  }
}

void ManualTime::jump(nanoseconds time) {
  check_may_move();
  const Lock lock(moving_);
  move_to(later(steady_.load(), time));
  run_what_is_due();
}

void ManualTime::set_wall_time(nanoseconds wall_time) {
  check_may_move();
  const Lock lock(moving_);
  wall_.store(wall_time);
  run_what_is_due();
}

}  // namespace detail

using std::chrono::steady_clock;
using std::chrono::system_clock;

ManualClock::ManualClock() : ManualClock(system_clock::now()) {}
ManualClock::ManualClock(system_clock::time_point wall_time)
    : time_(detail::make_ref<detail::ManualTime>(detail::checked_wall_time(wall_time))) {}
ManualClock::~ManualClock() { time_->close(); }

steady_clock::time_point ManualClock::now() const noexcept {
  return steady_clock::time_point(time_->now(detail::Timeline::steady));
}

system_clock::time_point ManualClock::wall_now() const noexcept {
  return system_clock::time_point(
      std::chrono::floor<system_clock::duration>(time_->now(detail::Timeline::wall)));
}

void ManualClock::advance(Duration time) { time_->advance(detail::checked_step(time)); }
void ManualClock::jump(Duration time) { time_->jump(detail::checked_step(time)); }
void ManualClock::set_wall_time(system_clock::time_point wall_time) {
  time_->set_wall_time(detail::checked_wall_time(wall_time));
}

}  // namespace filch
