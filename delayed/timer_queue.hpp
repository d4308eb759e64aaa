// Everything that waits in a scheduled pool, in one order. It has no lock of its own, and runs no user code.
#pragma once

#include <array>
#include <filch/detail/timer.hpp>
#include <filch/task.hpp>
#include <list>
#include <vector>

#include "time_source.hpp"
#include "timer_heap.hpp"
#include "tombstones.hpp"

namespace filch::detail {

/// A task from `execute` or `submit`. It travels in a list node, as moving a Task may run user code.
struct Posted {
  Task task;
  Turn turn;
};
using Posts = std::list<Posted>;

/// A timer or a posted task that has left the queue, or neither.
struct Work {
  Ref<FutureState> timer;
  Posts post;

  explicit operator bool() const noexcept { return timer || !post.empty(); }
};

/// A cancelled or rescheduled timer leaves a dead entry behind, which is dropped when it reaches the top or
/// by `sweep`.
class TimerQueue {
  struct Item {
    FutureState* state;  // A reference while the entry is live, and dangling after.
    Tombstones::Slot slot;
  };
  using Heap = TimerHeap<Item>;

 public:
  /// Memory that a burst has left behind. Freeing it can take the allocator long, so it outlives the lock.
  struct Surplus {
    std::array<std::unique_ptr<Heap::Entry[]>, 2> lines;
    Tombstones tombstones;
  };

  explicit TimerQueue(const TimeSource& time) noexcept : time_(time) {}

  /// How many tasks are alive, including those that `reserve` has room for.
  [[nodiscard]] std::size_t pending() const noexcept {
    return lanes_[0].live + lanes_[1].live + reserved_ + posts_.size() -
           std::min(posts_.size(), stale_posts_);
  }

  std::uint64_t next_ticket() noexcept { return tickets_++; }

  /// Sets room aside for one `add`. Right after a timer is taken, it does not throw for that timeline.
  void reserve(Timeline timeline);
  void unreserve(Timeline timeline) noexcept;

  /// Queues a timer, using up one `reserve`. `moment` must not be before its epoch.
  void add(Ref<FutureState> state, Timer& timer, Moment moment, std::uint64_t ticket) noexcept;
  /// Kills the entry of a queued timer, and returns the queue's reference to it.
  Ref<FutureState> withdraw(FutureState& state, Timer& timer, Timer::Phase next) noexcept {
    kill(timer.timeline, timer, next);
    return Ref<FutureState>::adopt(&state);
  }
  /// The same for a caller that knows the timeline, and takes over the reference.
  void kill(Timeline timeline, Timer& timer, Timer::Phase next) noexcept {
    timer.phase = next;
    tombstones_.kill(timer.slot);
    --lane(timeline).live;
  }

  /// Queues the one task of `post`, as due at `now`.
  void add(Posts& post, std::chrono::nanoseconds now) noexcept;
  /// A posted task, which is probably still here, has been claimed.
  void note_stale_post() noexcept { ++stale_posts_; }

  /// Moves the first task to the empty `work` if it is due, or with `is_forced` in any case. A timer becomes
  /// `taken`. False if it stopped, after dropping many dead entries, before it could tell.
  [[nodiscard]] bool take(Work& work, bool is_forced = false) noexcept;

  [[nodiscard]] bool needs_sweep(Timeline timeline) const noexcept {
    return lane(timeline).heap.tree_size() > 2 * lane(timeline).live;
  }
  /// Drops a few dead entries if they outnumber the live ones. Call it whenever either count has changed.
  void sweep() noexcept;
  /// Likewise moves stale posts to `stale`, which must outlive the lock.
  void sweep_posts(Posts& stale) noexcept;

  void shed(Surplus& surplus) noexcept;

  /// When the first entry on `timeline` is due, dead or alive.
  [[nodiscard]] std::chrono::nanoseconds first_due(Timeline timeline) const noexcept;
  /// The same for both timelines, on the steady clock.
  [[nodiscard]] std::chrono::nanoseconds first_due() const noexcept;
  [[nodiscard]] bool has_posts() const noexcept { return !posts_.empty(); }
  [[nodiscard]] bool has_due_timer() const noexcept;

  /// Appends the one-shot timers that are not yet due.
  void list_undue(std::vector<Ref<FutureState>>& timers) const;

 private:
  struct Lane {
    Heap heap;
    std::size_t live = 0;
    std::size_t swept = 0;  // The sweep goes on after this index.
  };

  Lane& lane(Timeline timeline) noexcept { return lanes_[static_cast<std::size_t>(timeline)]; }
  [[nodiscard]] const Lane& lane(Timeline timeline) const noexcept {
    return lanes_[static_cast<std::size_t>(timeline)];
  }
  [[nodiscard]] std::size_t slots_needed() const noexcept {
    return lanes_[0].heap.size() + lanes_[1].heap.size() + reserved_;
  }
  bool is_due(Moment moment) noexcept;
  bool drop_dead_top(Heap& heap) noexcept;
  void look_ahead(Timeline timeline) noexcept;
  void sweep_lane(Lane& crowded) noexcept;

  const TimeSource& time_;
  std::array<Lane, 2> lanes_;
  Tombstones tombstones_;
  Posts posts_;
  std::size_t stale_posts_ = 0;
  std::size_t reserved_ = 0;
  std::uint64_t tickets_ = 0;
  std::uint32_t takes_ = 0;
  std::chrono::nanoseconds seen_now_{};  // Spares reading the clock while a backlog is due.
};

}  // namespace filch::detail
