#include "admission.hpp"

#include <algorithm>
#include <utility>

namespace filch::detail {

Admission::Verdict Admission::decide(Request request) noexcept {
  const Lock lock(mutex_);
  const auto starts_below = [&](std::int64_t limit) { return request.may_start && threads_.reserve(limit); };
  if (starts_below(std::max<std::int64_t>(limits_.core, 1))) return Verdict::start_thread;
  if (threads_.total() == 0) return Verdict::no_thread;
  if (threads_.alive() == 0 && request.may_await) return Verdict::await_thread;
  if (threads_.total() < eager_threads() && !has_room(0) && starts_below(limits_.max))
    return Verdict::start_thread;
  if (request.has_evicted || has_room(limits_.capacity)) {
    ++taken_;
    lend();
    return Verdict::place;
  }
  return starts_below(limits_.max) ? Verdict::start_thread : Verdict::saturated;
}

bool Admission::has_room(std::int64_t capacity) noexcept {
  return taken_ - released() < capacity || backlog() < capacity;
}

/// Tasks with a place, less available workers.
std::int64_t Admission::backlog() noexcept {
  recall();
  return taken_ - released();
}

// While every answer would be `place`, a producer gets a batch of them, and needs no lock for those.
void Admission::lend() noexcept {
  constexpr std::int64_t fewest = 4, most = 256;
  if (threads_.alive() == 0 || threads_.total() < eager_threads()) return;
  const std::int64_t room = limits_.capacity - std::max<std::int64_t>(taken_ - released(), 0);
  const std::int64_t batch = std::min(room / 2, most);
  if (batch < fewest) return;
  taken_ += batch;
  lent_.own().fetch_add(batch);
  has_lent_ = true;
}

void Admission::recall() noexcept {
  if (!std::exchange(has_lent_, false)) return;
  for (auto& places : lent_) {
    if (places.load() != 0) taken_ -= places.exchange(0);
  }
}

/// Up to this many threads, a task that finds none idle starts one.
std::int64_t Admission::eager_threads() const noexcept {
  return limits_.threads_first ? limits_.max : limits_.core;
}

std::int64_t Admission::released_when_free(std::int64_t places) noexcept {
  const Lock lock(mutex_);
  return taken_ - limits_.capacity + places;
}

bool Admission::reserve_core_thread() noexcept {
  const Lock lock(mutex_);
  return threads_.reserve(limits_.core);
}

bool Admission::reserve_thread_for_backlog() noexcept {
  const Lock lock(mutex_);
  return backlog() > 0 && threads_.reserve(std::max<std::int64_t>(eager_threads(), 1));
}

void Admission::note_strength() noexcept {
  const std::int64_t alive = threads_.alive();
  strength_.store(alive < limits_.core  ? Strength::below_core
                  : alive > limits_.max ? Strength::surplus
                                        : Strength::right);
}

void Admission::on_started() noexcept {
  const Lock lock(mutex_);
  threads_.confirm();
  note_strength();
}

void Admission::on_start_failed() noexcept {
  const Lock lock(mutex_);
  threads_.cancel();
  recall();
}

bool Admission::is_stranded() noexcept {
  const Lock lock(mutex_);
  return threads_.total() == 0 && backlog() > 0;
}

bool Admission::may_time_out() const noexcept {
  return limits_.core_times_out || threads_.alive() > limits_.core;
}

bool Admission::retire_if_spare(bool has_expired) noexcept {
  const Lock lock(mutex_);
  const bool is_unneeded = backlog() < 0;
  if (threads_.alive() <= limits_.max && !(has_expired && may_time_out() && is_unneeded)) return false;
  ++taken_;
  threads_.retire();
  note_strength();
  return true;
}

std::chrono::nanoseconds Admission::keep_alive() noexcept {
  const Lock lock(mutex_);
  if (threads_.alive() > limits_.max) return {};
  return may_time_out() ? limits_.keep_alive : std::chrono::nanoseconds::max();
}

Limits Admission::limits() const noexcept {
  const Lock lock(mutex_);
  return limits_;
}

void Admission::set_limits(const Limits& limits) noexcept {
  const Lock lock(mutex_);
  limits_ = limits;
  has_long_queue_.store(limits.has_long_queue());
  recall();
  note_strength();
}

}  // namespace filch::detail
