// Queues move tasks under their locks. A task whose move runs user code waits in a box, and only the box
// moves.
#pragma once

#include <array>
#include <filch/detail/ledger.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/task.hpp>

namespace filch::detail {

/// Empty boxes flow back from workers to producers in batches, so a steady load allocates none.
class Boxes {
 public:
  Boxes() = default;
  Boxes(const Boxes&) = delete;
  Boxes& operator=(const Boxes&) = delete;
  ~Boxes();

  /// Makes `task` safe to move under a lock, or throws std::bad_alloc and leaves it. It must be unpacked.
  void pack(Task& task) {
    if (TaskAccess::move_runs_user_code(task)) put_in_box(task);
  }

  void unpack(Task& task) noexcept {
    if (const Packed* packed = TaskAccess::target<Packed>(task)) take_from_box(task, packed->box);
  }

 private:
  struct alignas(64) Box {
    Task task;
  };

  struct Packed {
    Box* box;
    void operator()() const { box->task(); }
  };

  static constexpr std::size_t batch = 32;

  template <std::size_t Capacity>
  struct alignas(128) Shelf {
    Mutex mutex;
    std::size_t count = 0;
    std::array<Box*, Capacity> boxes;
  };

  void put_in_box(Task& task);
  void take_from_box(Task& task, Box* box) noexcept;
  Box* obtain();
  void recycle(Box* box) noexcept;

  std::array<Shelf<2 * batch>, Ledger::stripes> stripes_;
  Shelf<128 * batch> depot_;
};

}  // namespace filch::detail
