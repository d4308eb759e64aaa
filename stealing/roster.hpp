#pragma once

#include <filch/detail/mutex.hpp>
#include <filch/detail/worker.hpp>
#include <memory>
#include <span>
#include <vector>

namespace filch::detail {

/// A pool's workers. They last as long as the pool, so a thief needs no lock to find one, and tasks that an
/// outside caller leaves behind stay in reach.
class Roster {
 public:
  Roster() = default;
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;
  ~Roster();

  /// A worker for the calling thread alone, until `give_back`. An outside caller gets the one it had last, if
  /// it can.
  Worker& lease(ForkJoinCore& pool, bool is_guest);

  // Release: pairs with the exchange in try_lease().
  static void give_back(Worker& worker) noexcept {
    worker.is_leased_.store(false, std::memory_order_release);
  }

  [[nodiscard]] std::span<Worker* const> workers() const noexcept {
    const std::size_t size = size_.load();
    return {list_.load(), size};
  }

  /// Whether any deque may hold a task.
  [[nodiscard]] bool has_work() const noexcept;

  /// Calls `visit(worker)` for each worker while all of their cells are shared, until it returns true.
  template <class Visit>
  void visit_exposed(Visit visit) const {
    const Exposure exposure(workers());
    for (Worker* worker : exposure.workers) {
      if (visit(*worker)) return;
    }
  }

  /// While one is alive, every cell of these workers is shared.
  struct Exposure {
    explicit Exposure(std::span<Worker* const> exposed) noexcept;
    Exposure(const Exposure&) = delete;
    Exposure& operator=(const Exposure&) = delete;
    ~Exposure();
    std::span<Worker* const> workers;
  };

 private:
  static bool try_lease(Worker& worker, bool is_guest) noexcept;

  Atomic<Worker**> list_{nullptr};
  Atomic<std::size_t> size_{0};
  Mutex mutex_;
  /// The last is `list_`. Thieves may still be reading the ones that it outgrew.
  std::vector<std::vector<Worker*>> lists_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
