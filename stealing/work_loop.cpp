#include "work_loop.hpp"

#include <algorithm>
#include <filch/detail/poll_pacer.hpp>

#include "fork_join_core.hpp"
#include "thief.hpp"

namespace filch::detail {
namespace {

using namespace std::chrono_literals;

// A worker searches for longer when its sleeps are short, and hardly at all when work comes rarely.
constexpr std::chrono::nanoseconds least_patience = 2us;
constexpr std::chrono::nanoseconds most_patience = 64us;
constexpr std::chrono::nanoseconds short_sleep = 200us;
constexpr std::chrono::nanoseconds count_interval = 8us;

/// The tasks from its own deque that a worker runs before it looks at what has come from outside.
constexpr std::size_t local_budget = 64;

class WorkLoop final : Availability {
 public:
  explicit WorkLoop(Worker& worker) noexcept
      : worker_(worker), pool_(worker.pool()), places_(pool_.places()) {}

  void run() noexcept {
    do {
      while (search()) {
        while (!places_.is_crowded() && run_queued()) {
        }
        start_searching();
      }
    } while (sleep());
  }

 private:
  /// Runs the first thing that it finds; false if there was nothing, or the pool is crowded.
  bool search() noexcept {
    Probe::on_idle();
    Thief thief(worker_, nullptr);
    const std::chrono::nanoseconds pause = poll_pacer_.pause_after(std::exchange(streak_, 0));
    Spin spin(patience_ + pause);
    std::chrono::nanoseconds next_poll = pause;
    std::chrono::nanoseconds next_count{};
    do {
      // Outside callers write the count of places on every call, so a searcher seldom reads it.
      if (spin.elapsed() >= next_count) {
        if (places_.is_crowded()) return false;
        next_count += count_interval;
      }
      if (spin.elapsed() >= next_poll) {
        if (run_queued()) return true;
        next_poll = spin.elapsed() + pause;
      }
      if (thief.try_steal(spin.elapsed())) return run_haul(thief);
    } while (spin.again() || thief.is_waiting());
    return false;
  }

  bool run_queued() noexcept {
    const bool ran_own = run_own();
    const bool ran_submitted = run_submitted();
    if ((ran_own || ran_submitted) && ++rounds_ % local_budget == 0) {
      if (Thief thief(worker_, nullptr); thief.try_relieve_guest()) run_haul(thief);
    }
    return ran_own || ran_submitted;
  }

  bool run_own() noexcept {
    const Offer offer = worker_.offer();
    if (offer.is_empty()) return false;
    Thief thief(worker_, nullptr);
    if (!pool_.options().async_mode) return thief.try_take_newest() && run_haul(thief);
    if (!offer.has_open()) worker_.share();
    return thief.try_steal_one(worker_) && run_haul(thief);
  }

  bool run_submitted() noexcept {
    Task task;
    if (pool_.inbox().is_empty() || places_.is_crowded() || !pool_.inbox().try_pop(task)) return false;
    stop_searching();
    ++streak_;
    pool_.run(task, this);
    return true;
  }

  bool run_haul(Thief& thief) noexcept {
    stop_searching();
    thief.run(pool_.options().async_mode ? 0 : local_budget);
    return true;
  }

  // Searching from before a future is ready keeps its reader's next submission from waking another worker.
  void on_available() noexcept override {
    if (streak_ == 1) start_searching();
  }

  void start_searching() noexcept {
    if (!std::exchange(is_searching_, true)) places_.start_searching();
  }

  void stop_searching() noexcept {
    if (std::exchange(is_searching_, false)) places_.stop_searching();
  }

  bool sleep() noexcept {
    places_.lie_down(bed_);
    pool_.settle();
    const auto since = std::chrono::steady_clock::now();
    const bool is_needed = places_.sleep(bed_);
    const bool was_short = std::chrono::steady_clock::now() - since < short_sleep;
    patience_ = std::clamp(was_short ? 4 * patience_ : patience_ / 2, least_patience, most_patience);
    return is_needed;
  }

  Worker& worker_;
  ForkJoinCore& pool_;
  Places& places_;
  Places::Bed bed_;
  PollPacer poll_pacer_;
  std::uint64_t streak_ = 0;  // Tasks from the inbox since the last search.
  std::chrono::nanoseconds patience_ = most_patience;
  std::size_t rounds_ = 0;
  bool is_searching_ = true;
};

}  // namespace

void run_work_loop(Worker& worker, Tally& tally) noexcept {
  const Seat seat(worker, tally);
  WorkLoop(worker).run();
}

}  // namespace filch::detail
