#include "worker_loop.hpp"

#include <algorithm>
#include <filch/available_cores.hpp>
#include <filch/detail/poll_pacer.hpp>

namespace filch::detail {

using namespace std::chrono_literals;

struct WorkerLoop::Start {
  Task first;
  Parker go;
};

class WorkerLoop::Worker final : Availability {
 public:
  explicit Worker(WorkerLoop& loop) : loop_(loop), source_(loop.source_), idle_(loop.idle_) {}

  void work(Task& task) noexcept {
    if (!task) start_search();
    while (task || find(task)) {
      stop_search();
      ++streak_;
      source_.run(task, *this);
    }
    stop_search();
  }

 private:
  // Searching from before the future is ready keeps its reader's next submission from waking another worker.
  void on_available() noexcept override {
    source_.on_worker_available();
    if (streak_ == 1) start_search();
  }

  /// False when the worker is to retire.
  bool find(Task& task) noexcept {
    if (source_.try_retire(false)) return false;
    const Deadline due = source_.poll(task);
    return task || search(task, due);
  }

  [[gnu::noinline]] bool search(Task& task, Deadline due) noexcept {
    Probe::on_idle();
    start_search();
    loop_.pool_.settle();
    const std::uint64_t streak = std::exchange(streak_, 0);
    const std::chrono::nanoseconds pause = source_.can_build_up() ? pacer_.pause_after(streak) : 0ns;
    if (due == never && rank_ <= loop_.most_spinners_ && spin(task, pause)) return true;
    for (Deadline idle_since = std::chrono::steady_clock::now();;) {
      const bool has_expired = sleep(idle_since);
      if (loop_.pool_.threads().is_closed() || source_.try_retire(has_expired)) return false;
      if (has_expired) idle_since = std::chrono::steady_clock::now();
      source_.poll(task);
      if (task) return true;
    }
  }

  bool spin(Task& task, std::chrono::nanoseconds interval) noexcept {
    constexpr auto longest_step = 3us;
    std::chrono::nanoseconds next_poll = interval;
    std::chrono::nanoseconds before{};
    for (Spin spin(loop_.spin_); spin.again();) {
      // Another thread has had this CPU. From a sleep, the kernel wakes the worker on one that is free.
      if (spin.elapsed() - std::exchange(before, spin.elapsed()) > longest_step) return false;
      if (spin.elapsed() < next_poll) continue;
      next_poll = spin.elapsed() + interval;
      if (source_.poll(task) != never || task) break;
    }
    return static_cast<bool>(task);
  }

  /// True if the keep-alive has expired.
  bool sleep(Deadline idle_since) noexcept {
    idle_.enlist(bed_);
    const Deadline due = source_.next_due();
    const Deadline limit = later(idle_since, source_.keep_alive());
    const bool has_nothing_to_do = due != at_once && !loop_.pool_.threads().is_closed();
    if (has_nothing_to_do) idle_.sleep(bed_, due, limit);
    idle_.rise(bed_);
    return has_nothing_to_do && limit != never && std::chrono::steady_clock::now() >= limit;
  }

  void start_search() noexcept {
    if (rank_ == 0) rank_ = idle_.start_search();
  }

  // Nobody is woken while a worker searches, so the last one to stop passes on what is left.
  void stop_search() noexcept {
    if (std::exchange(rank_, 0) == 0 || !idle_.stop_search()) return;
    const Deadline due = source_.next_due();
    if (due != never) idle_.notify(due);
  }

  WorkerLoop& loop_;
  WorkSource& source_;
  IdleWorkers& idle_;
  IdleWorkers::Sleeper bed_;
  PollPacer pacer_;
  std::uint32_t rank_ = 0;    // How many searched when this one joined them; 0 while it does not search.
  std::uint64_t streak_ = 0;  // Tasks since it last found none.
};

WorkerLoop::WorkerLoop(PoolCore& pool, WorkSource& source, std::chrono::nanoseconds spin)
    : pool_(pool),
      source_(source),
      spin_(spin),
      most_spinners_(spin > 0ns ? static_cast<std::uint32_t>(std::max(2, available_cores() / 2)) : 0),
      idle_(source) {}

bool WorkerLoop::grow(std::int64_t limit) noexcept {
  if (!headcount_.reserve(limit)) return false;
  const Recruit started = recruit();
  started ? headcount_.confirm() : headcount_.cancel();
  return static_cast<bool>(started);
}

WorkerLoop::Recruit WorkerLoop::recruit() noexcept {
  std::unique_ptr<Start> start(new (std::nothrow) Start);
  // Two pointers fit into a std::function without an allocation.
  const auto live = [this, handed = start.get()](Tally& tally) {
    const Context context(pool_, &tally);
    source_.on_worker_start();
    handed->go.park();
    Task task = std::move(std::unique_ptr<Start>(handed)->first);
    Worker(*this).work(task);
  };
  return Recruit(start && pool_.threads().start(live) ? start.release() : nullptr);
}

void WorkerLoop::assign(Recruit& recruit, Task& task) noexcept { recruit->first = std::move(task); }

void WorkerLoop::SendOff::operator()(Start* start) const noexcept { start->go.unpark(); }

}  // namespace filch::detail
