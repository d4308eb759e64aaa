#include <filch/snapshot.hpp>

#include <algorithm>
#include <filch/detail/executor_front.hpp>
#include <filch/detail/pool_core.hpp>

#include "text.hpp"

namespace filch {
namespace detail {
namespace {

WorkerSnapshot describe_lane(Lane& lane, const os::ThreadIdentity& identity) {
  WorkerSnapshot worker{.thread_name = identity.name.data(), .thread_id = identity.id};
  const bool is_asleep = lane.is_asleep.load();
  if (const std::int64_t since = lane.busy_since.load()) {
    worker.state = is_asleep ? WorkerState::waiting : WorkerState::running;
    worker.running_for = std::chrono::nanoseconds(os::coarse_nanoseconds() - since);
  } else {
    worker.state = is_asleep ? WorkerState::sleeping : WorkerState::searching;
  }
  const Lock lock(lane.mutex);
  for (const Label* label = lane.label; label != nullptr; label = label->outer())
    worker.tasks.emplace_back(label->name());
  std::ranges::reverse(worker.tasks);
  return worker;
}

std::string seconds_of(std::chrono::nanoseconds time) {
  return decimal(static_cast<double>(time / std::chrono::milliseconds(1)) / 1e3) + " s";
}

std::string line_of(const WorkerSnapshot& worker) {
  constexpr std::array states{"running", "waiting", "searching", "sleeping"};
  std::string line = "  thread " + std::to_string(worker.thread_id) + " " + as_literal(worker.thread_name) +
                     ": " + states[static_cast<std::size_t>(worker.state)];
  if (worker.state == WorkerState::running || worker.state == WorkerState::waiting) {
    line += ", " + seconds_of(worker.running_for) + " into";
    if (worker.tasks.empty()) line += " an unnamed task";
  }
  for (const std::string& task : worker.tasks)
    line += (&task == worker.tasks.data() ? " " : " > ") + as_literal(task);
  return line + "\n";
}

}  // namespace

Probe::Presence::Presence(Probe& probe) noexcept : probe_(probe) {
  const Lock lock(probe_.mutex_);
  probe_.threads_.push_back(*this);
}

Probe::Presence::~Presence() {
  const Lock lock(probe_.mutex_);
  probe_.threads_.remove(*this);
}

void Probe::list_workers(Snapshot& snapshot) {
  const Lock lock(mutex_);
  for (const Presence* presence = threads_.front(); presence != nullptr; presence = presence->next)
    snapshot.workers.push_back(describe_lane(presence->lane_, presence->identity_));
}

}  // namespace detail

Snapshot snapshot(const detail::ExecutorFront& pool) {
  detail::PoolCore& core = pool.core();
  Snapshot result{
      .name = core.name(), .state = pool.state(), .stats = pool.stats(), .activity = pool.activity()};
  core.describe(result);
  core.probe().list_workers(result);
  return result;
}

std::string Snapshot::to_string() const {
  constexpr std::array states{"running", "draining", "stopping", "terminated"};
  std::string text = "pool " + detail::as_literal(name) + ": " + states[static_cast<std::size_t>(state)] +
                     ", threads " + std::to_string(stats.threads) + " of " + std::to_string(max_threads) +
                     ", active tasks " + std::to_string(stats.active);
  if (callers != 0) text += ", outside callers " + std::to_string(callers);
  text += "\n  queued: tasks " + std::to_string(stats.queued);
  if (queue_capacity < INT32_MAX) text += " of " + std::to_string(queue_capacity);
  if (forks) text += ", forks " + std::to_string(*forks);
  if (next_timer) {
    text += (next_timer->count() < 0 ? ", next timer overdue by " : ", next timer in ") +
            detail::seconds_of(std::chrono::abs(*next_timer));
  }
  text += "\n";
  for (const WorkerSnapshot& worker : workers) text += detail::line_of(worker);
  return text;
}

}  // namespace filch
