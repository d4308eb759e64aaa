#include <filch/detail/cadence.hpp>

#include <filch/options.hpp>
#include <random>
#include <string>

#include "time_source.hpp"

namespace filch::detail {
namespace {

using std::chrono::nanoseconds;
using std::chrono::system_clock;

std::string text_of(nanoseconds time) { return std::to_string(time.count()) + "ns"; }

}  // namespace

Cadence::Cadence(Rule rule, const PeriodicOptions& options)
    : most_jitter_(options.jitter.get("jitter")), rule_(rule), missed_(options.missed) {
  if (most_jitter_.count() < 0) refuse_option("jitter", text_of(most_jitter_), "must not be negative");
  draw_jitter();
}

Cadence Cadence::fixed_rate(const TimeSource& time, Duration initial_delay, Duration period,
                            const PeriodicOptions& options) {
  Cadence cadence(Rule::fixed_rate, options);
  cadence.start_after(time, initial_delay, period, "period");
  return cadence;
}

Cadence Cadence::fixed_delay(const TimeSource& time, Duration initial_delay, Duration delay,
                             const PeriodicOptions& options) {
  Cadence cadence(Rule::fixed_delay, options);
  cadence.start_after(time, initial_delay, delay, "delay");
  return cadence;
}

Cadence Cadence::recurring(const TimeSource& time, Recurrence next, const PeriodicOptions& options) {
  if (!next) refuse_option("next", "empty", "must be callable");
  Cadence cadence(Rule::recurring, options);
  cadence.next_ = std::move(next);
  cadence.on_grid_ = time.now(Timeline::wall);
  cadence.step_calendar();
  return cadence;
}

void Cadence::start_after(const TimeSource& time, Duration initial_delay, Duration interval,
                          const char* name) {
  interval_ = interval.get(name);
  if (interval_.count() <= 0) refuse_option(name, text_of(interval_), "must be more than zero");
  on_grid_ = later(time.now(), initial_delay.get("initial_delay"));
}

Moment Cadence::planned() const noexcept {
  return {later(on_grid_, jitter_), rule_ == Rule::recurring ? Timeline::wall : Timeline::steady};
}

void Cadence::start_run(const TimeSource& time) noexcept {
  if (missed_ != Missed::skip) return;
  const Moment due = planned();
  behind_ = std::max(time.now(due.timeline) - due.since_epoch, {});
}

std::uint64_t Cadence::plan_next(const TimeSource& time) {
  draw_jitter();
  if (rule_ == Rule::recurring) return skip_calendar();
  if (rule_ == Rule::fixed_delay) {
    on_grid_ = later(time.now(), interval_);
    return 0;
  }
  const std::int64_t skipped = behind_ < interval_ ? 0 : behind_ / interval_;
  on_grid_ = later(on_grid_ + skipped * interval_, interval_);
  return static_cast<std::uint64_t>(skipped);
}

void Cadence::step_calendar() {
  const system_clock::time_point from(std::chrono::floor<system_clock::duration>(on_grid_));
  const std::optional<system_clock::time_point> next = next_(from);
  has_ended_ = !next;
  if (!next) return;
  on_grid_ = Duration(next->time_since_epoch());
  if (*next <= from) {
    refuse_option("next(" + text_of(Duration(from.time_since_epoch())) + ")", text_of(on_grid_),
                  "must be later than its argument");
  }
}

std::uint64_t Cadence::skip_calendar() {
  // A clock that is set from 1970 to today must not cost a call for every second between.
  constexpr std::uint64_t most_counted = 1'000'000;
  const nanoseconds reached = on_grid_ + behind_;
  std::uint64_t skipped = 0;
  for (step_calendar(); !has_ended_ && on_grid_ <= reached; step_calendar()) {
    if (++skipped == most_counted) on_grid_ = reached;
  }
  return skipped;
}

void Cadence::draw_jitter() noexcept {
  if (most_jitter_.count() == 0) return;
  // Seeded by the time and an address, so that processes that start together still spread out.
  thread_local std::minstd_rand random(
      static_cast<std::minstd_rand::result_type>(system_clock::now().time_since_epoch().count()) ^
      reinterpret_cast<std::uintptr_t>(this));
  jitter_ = nanoseconds(std::uniform_int_distribution<std::int64_t>(0, most_jitter_.count())(random));
}

}  // namespace filch::detail
