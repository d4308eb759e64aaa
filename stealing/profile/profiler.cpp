#include "profiler.hpp"

#include <bit>

namespace filch::detail {

using namespace std::chrono_literals;

/// The run of one fork. Only a thread that waits for a fork runs it, so its end is always a join.
class Profiler::Strand {
 public:
  Strand(Record& record, bool may_reuse) noexcept
      : profiler_(*record.profiler), record_(record), may_reuse_(may_reuse) {
    // Between two tasks of a group, the waiter does nothing of its own.
    const bool follows_sibling = record.scope != nullptr && record.scope == profiler_.draining_;
    waiter_ = follows_sibling ? profiler_.path_ : profiler_.here();
    profiler_.go_on_from(record.start);
  }
  Strand(const Strand&) = delete;
  Strand& operator=(const Strand&) = delete;
  ~Strand() {
    waiter_.cover(profiler_.here());
    profiler_.go_on_from(waiter_);
    profiler_.draining_ = record_.scope;
    profiler_.settle(record_, may_reuse_);
  }

 private:
  Profiler& profiler_;
  Record& record_;
  const bool may_reuse_;
  Path waiter_;
};

Profiler::Profiler(const ProfileOptions& options)
    : options_(options),
      steal_cost_(std::clamp<std::chrono::nanoseconds>(options.steal_cost.get("steal_cost"), 0s, 1s)) {
  for (int trial = 0; trial < 16; ++trial) {
    const std::chrono::nanoseconds before = now();
    clock_cost_ = std::min(clock_cost_, now() - before);
  }
}

std::chrono::nanoseconds Profiler::now() const {
  return options_.clock ? options_.clock() : std::chrono::steady_clock::now().time_since_epoch();
}

Profile Profiler::measure(Worker& worker, const std::function<void()>& f) {
  worker.watch(this);
  go_on_from({});
  try {
    f();
  } catch (...) {
    worker.watch(nullptr);
    throw;
  }
  const Path end = here();
  worker.watch(nullptr);
  return {work_, end.plain, end.burdened, forks_, unsettled_ == 0};
}

Path Profiler::here() noexcept {
  const std::chrono::nanoseconds time = now();
  const std::chrono::nanoseconds step = std::max(time - std::exchange(last_, time) - clock_cost_, 0ns);
  work_ += step;
  path_.plain += step;
  path_.burdened += step;
  draining_ = nullptr;
  return path_;
}

void Profiler::go_on_from(const Path& path) noexcept {
  path_ = path;
  draining_ = nullptr;
  last_ = now();
}

Path Profiler::branch(const Path& path) noexcept {
  ++forks_;
  return {path.plain, path.burdened + steal_cost_};
}

bool Profiler::on_fork(Cell& cell) noexcept {
  const Path path = here();
  ++unsettled_;
  try {
    Record& record = free_ != nullptr ? *std::exchange(free_, free_->next_free) : records_.emplace_back();
    record = {{run_cell, drop_cell, cell.ops().move}, &cell.ops(), this, cell.scope(), branch(path), nullptr};
    cell.scope() != nullptr ? cell.open(record, *cell.scope()) : cell.open(record);
  } catch (const std::bad_alloc&) {  // The fork stays unsettled, which marks the profile as incomplete.
  }
  const bool is_pushed = current_worker->finish_push();
  go_on_from(path);
  return is_pushed;
}

Profiler::Record& Profiler::record_of(const Cell& cell) noexcept {
  return const_cast<Record&>(static_cast<const Record&>(cell.ops()));
}

void Profiler::settle(Record& record, bool may_reuse) noexcept {
  --unsettled_;
  if (may_reuse) record.next_free = std::exchange(free_, &record);
}

void Profiler::run_cell(Cell& cell, void* result) {
  Record& record = record_of(cell);
  if (current() != record.profiler) return record.original->run(cell, result);
  // A result that stays in the cell is fetched through these ops later.
  const Strand strand(record, result != nullptr);
  record.original->run(cell, result);
}

void Profiler::drop_cell(Cell& cell) noexcept {
  Record& record = record_of(cell);
  record.original->drop(cell);
  if (current() == record.profiler) record.profiler->settle(record, true);
}

void Profiler::run_pieces(std::uint32_t units, std::uint32_t largest,
                          const std::function<bool(std::uint32_t, std::uint32_t)>& run_piece) {
  // A loop's owner claims about this much at a time, and no thief can have a part of that.
  constexpr std::chrono::nanoseconds shortest_piece = 3us;
  // Each piece may copy an accumulator, so a long loop is cut no finer than 128 cores would cut it.
  constexpr int most_parts = 1024;
  constexpr std::int64_t fastest_growth = 16;

  const Path start = here();
  const std::chrono::nanoseconds work_before = work_;
  Path end = start;
  std::uint32_t pieces = 0;
  for (std::uint32_t next = 0, size = 1; next != units; ++pieces) {
    size = std::min(size, units - next);
    const std::chrono::nanoseconds piece_start = work_;
    go_on_from(start);
    next = run_piece(next, next + size) ? next + size : units;
    end.cover(here());
    const auto wanted = std::max(shortest_piece, (work_ - work_before) / most_parts);
    const double growth = std::min<double>(1.0 * wanted / std::max(work_ - piece_start, 1ns), fastest_growth);
    size = static_cast<std::uint32_t>(std::clamp<double>(size * growth, 1, largest));
  }
  // Thieves reach the pieces by halving.
  forks_ += pieces - 1;
  end.burdened += steal_cost_ * static_cast<int>(std::bit_width(pieces - 1));
  go_on_from(end);
}

}  // namespace filch::detail
