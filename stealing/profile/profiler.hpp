// Measures a computation while one thread runs all of it. That thread's deque is pinned, so every fork comes
// by here, and is given CellOps of its own that remember how long the path to the fork was.
#pragma once

#include <algorithm>
#include <deque>
#include <filch/detail/worker.hpp>
#include <filch/profile.hpp>

namespace filch::detail {

/// The length of the longest chain of steps that leads to some point.
struct Path {
  std::chrono::nanoseconds plain{};
  std::chrono::nanoseconds burdened{};

  void cover(const Path& other) noexcept {
    plain = std::max(plain, other.plain);
    burdened = std::max(burdened, other.burdened);
  }
};

class Profiler final : ForkWatcher {
 public:
  explicit Profiler(const ProfileOptions& options);

  /// The one that measures the calling thread, or null.
  static Profiler* current() noexcept {
    return current_worker != nullptr ? static_cast<Profiler*>(current_worker->watcher()) : nullptr;
  }

  /// Calls `f`, whose forks go to `worker`. The profiler must outlive that worker's pool.
  Profile measure(Worker& worker, const std::function<void()>& f);

  // For what orders its steps by other means than forks and joins.

  /// The path that leads here.
  Path here() noexcept;
  /// What follows depends on `path` alone. The time since `here` is not counted.
  void go_on_from(const Path& path) noexcept;
  /// Where a task that is released at `path` starts on another core.
  Path branch(const Path& path) noexcept;

  /// Runs a loop of `units` in pieces of at most `largest`, as thieves would cut it on a large machine.
  /// It ends early if `run_piece(begin, end)` returns false.
  void run_pieces(std::uint32_t units, std::uint32_t largest,
                  const std::function<bool(std::uint32_t, std::uint32_t)>& run_piece);

 private:
  struct Record : CellOps {
    const CellOps* original;
    Profiler* profiler;
    const Scope* scope;
    Path start;
    Record* next_free;
  };
  class Strand;

  static Record& record_of(const Cell& cell) noexcept;
  static void run_cell(Cell& cell, void* result);
  static void drop_cell(Cell& cell) noexcept;

  bool on_fork(Cell& cell) noexcept override;
  void settle(Record& record, bool may_reuse) noexcept;
  [[nodiscard]] std::chrono::nanoseconds now() const;

  const ProfileOptions& options_;
  const std::chrono::nanoseconds steal_cost_;
  std::chrono::nanoseconds clock_cost_ = std::chrono::nanoseconds::max();
  std::chrono::nanoseconds last_{};
  std::chrono::nanoseconds work_{};
  Path path_;
  const Scope* draining_ = nullptr;  // Whose task ended last, if nothing has been measured since.
  std::uint64_t forks_ = 0;
  std::uint64_t unsettled_ = 0;
  std::deque<Record> records_;
  Record* free_ = nullptr;
};

}  // namespace filch::detail
