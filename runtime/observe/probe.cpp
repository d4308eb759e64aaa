#include <filch/detail/probe.hpp>

#include <filch/detail/pool_core.hpp>
#include <filch/named.hpp>
#include <memory>

#include "histogram.hpp"
#include "recorder.hpp"

namespace filch::detail {
namespace {

/// Adding up a ledger reads every thread's counters, so it is done at most this often.
constexpr std::int64_t queue_sample_interval = 50'000;

/// The microseconds that a future state has room for.
constexpr std::uint64_t short_time_mask = (std::uint64_t{1} << 40U) - 1;
std::uint64_t short_time(std::int64_t nanoseconds) { return static_cast<std::uint64_t>(nanoseconds) / 1000; }

/// A task that has no future state to keep the time of its submission in.
struct Stamp {
  using relocates_bitwise = void;
  void operator()(const std::stop_token& stop) const { TaskAccess::invoke(*task, stop); }

  std::unique_ptr<Task> task;
  std::int64_t queued_at;
};

struct RefusableStamp : Stamp, Refusable {
  void refuse(const std::exception_ptr& why) noexcept { TaskAccess::refuse(*task, why); }
};

/// Takes the stamp off `task` and returns its time, or 0 if it has none.
std::int64_t unstamp(Task& task) noexcept {
  Stamp* found = TaskAccess::target<Stamp>(task);
  if (found == nullptr) found = TaskAccess::target<RefusableStamp>(task);
  if (found == nullptr) return 0;
  const Stamp stamp = std::move(*found);
  task = std::move(*stamp.task);
  return stamp.queued_at;
}

void stamp(Task& task) noexcept {
  unstamp(task);
  const bool is_awaited = TaskAccess::is_awaited(task);
  // Without memory the task stays as it is, and its wait goes uncounted.
  Stamp made{std::unique_ptr<Task>(new (std::nothrow) Task(std::move(task))), steady_nanoseconds()};
  if (made.task) task = is_awaited ? Task(RefusableStamp{std::move(made), {}}) : Task(std::move(made));
}

void record_queue(std::string_view name, const Ledger& ledger) noexcept {
  record(Event::Kind::queue, name, static_cast<std::int64_t>(ledger.stats().queued));
}

}  // namespace

constinit thread_local Lane own_lane;
constinit std::atomic<std::uint32_t> observers{0};

void Lane::read_clock() noexcept {
  constexpr std::uint8_t stream_length = 32;
  const std::int64_t now = os::coarse_nanoseconds();
  readings_alike = std::exchange(reading, now) == now ? readings_alike + 1 : 0;
  busy_since.store(now, std::memory_order_relaxed);
  reuses_left = readings_alike < stream_length ? 0 : stream_length - 1;
}

void count_activity(Counter counter) noexcept {
  if (const Context* context = current_context) context->pool().tally().add(counter);
  if (counter == Counter::steals) record(Event::Kind::steal);
}

Probe::~Probe() {
  if (histograms() != nullptr) observers.fetch_sub(1);
  delete histograms();
}

void Probe::keep_histograms() {
  auto made = std::make_unique<Histograms>();
  if (Histograms* none = nullptr; histograms_.compare_exchange_strong(none, made.get())) {
    static_cast<void>(made.release());
    observers.fetch_add(1);
  }
}

void Probe::sample_queue() noexcept {
  if (!is_tracing()) return;
  const std::int64_t now = steady_nanoseconds();
  std::int64_t next = next_sample_.load();
  if (now >= next && next_sample_.compare_exchange_strong(next, now + queue_sample_interval))
    record_queue(name_, ledger_);
}

void Probe::record_wait(std::int64_t queued_at) noexcept {
  Histograms* kept = histograms();
  if (kept != nullptr && queued_at != 0) kept->queue_wait.add(steady_nanoseconds() - queued_at);
}

void Probe::on_submit(Task& task) noexcept {
  if (histograms() != nullptr) {
    if (FutureState* job = TaskAccess::job(task)) {
      job->queued_at_ = short_time(steady_nanoseconds()) & short_time_mask;
    } else {
      stamp(task);
    }
  }
  sample_queue();
}

void Probe::on_take(Task& task) noexcept {
  record_wait(unstamp(task));
  sample_queue();
}

void Probe::on_take(FutureState& job) noexcept {
  if (job.queued_at_ != 0) {
    const std::int64_t now = steady_nanoseconds();
    record_wait(now - static_cast<std::int64_t>((short_time(now) - job.queued_at_) & short_time_mask) * 1000);
  }
  sample_queue();
}

void Probe::on_timer(FutureState& job, std::chrono::nanoseconds lateness) noexcept {
  job.queued_at_ = 0;  // Its delay was asked for.
  const std::int64_t late = std::max<std::int64_t>(lateness.count(), 0);
  if (Histograms* kept = histograms()) kept->lateness.add(late);
  record(Event::Kind::timer, name_, late);
}

Probe::Run::Run(Probe& probe, Work work) noexcept : probe_(probe) {
  if (is_traced_) record(work == Work::task ? Event::Kind::task : Event::Kind::forks, probe_.name_);
  if (work == Work::task && probe_.histograms() != nullptr) timed_from_ = steady_nanoseconds();
}

Probe::Run::~Run() {
  if (timed_from_ != 0) probe_.histograms()->run_time.add(steady_nanoseconds() - timed_from_);
  if (is_traced_) record(Event::Kind::end);
}

Probe::Sleep::Sleep() noexcept {
  own_lane.is_asleep.store(true, std::memory_order_relaxed);
  if (!is_traced_) return;
  // Otherwise the last sample before a lull could stand for all of it.
  if (const Context* context = current_context)
    record_queue(context->pool().name(), context->pool().ledger());
  record(Event::Kind::sleep);
}

Probe::Sleep::~Sleep() {
  own_lane.reuses_left = 0;
  own_lane.is_asleep.store(false, std::memory_order_relaxed);
  if (is_traced_) record(Event::Kind::end);
}

Label::Label(std::string_view name) noexcept : name_(name), is_traced_(is_tracing()) {
  if (is_traced_) record(Event::Kind::named, name);
  const Lock lock(own_lane.mutex);
  outer_ = std::exchange(own_lane.label, this);
  if (outer_ == nullptr && own_lane.busy_since.load() != 0)
    own_lane.busy_since.store(os::coarse_nanoseconds(), std::memory_order_relaxed);
}

Label::~Label() {
  if (is_traced_) record(Event::Kind::end);
  const Lock lock(own_lane.mutex);
  own_lane.label = outer_;
}

}  // namespace filch::detail
