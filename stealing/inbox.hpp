#pragma once

#include <array>
#include <filch/detail/ledger.hpp>
#include <filch/detail/unordered_queue.hpp>

namespace filch::detail {

/// Tasks submitted from outside a ForkJoinPool, roughly bounded, and counted without a word that all threads
/// write.
class Inbox {
 public:
  explicit Inbox(std::int64_t capacity) : capacity_(capacity) {}

  /// False if it is full. The count is sequentially consistent, for Places::notify().
  bool try_push(Task& task) {
    Atomic<std::int64_t>& pushed = pushed_[thread_ordinal % lanes].count;
    // Relaxed: these only decide when to add up the lanes.
    if (capacity_ < exact_below || is_full_.load(std::memory_order_relaxed) ||
        pushed.load(std::memory_order_relaxed) % check_interval == 0) {
      const bool is_full = size() >= capacity_;
      if (is_full != is_full_.load(std::memory_order_relaxed))
        is_full_.store(is_full, std::memory_order_relaxed);
      if (is_full) return false;
    }
    tasks_.push(task);
    pushed.fetch_add(1);
    return true;
  }

  /// A quick look, which may be out of date.
  [[nodiscard]] bool looks_empty() const { return tasks_.size() == 0; }

  /// Spreads the consumers over the lanes.
  std::size_t next_lane() noexcept { return consumers_.fetch_add(1); }

  bool try_pop(Task& task, std::size_t lane) {
    if (!tasks_.try_pop(task)) return false;
    popped_[lane % lanes].count.fetch_add(1);
    return true;
  }

  /// A task that may be in here was cancelled. Once half of the tasks may be so, those that are `stale` go.
  void note_cancelled(bool (*stale)(const Task&)) noexcept;

  /// It can be too low only while a `try_push` has yet to return.
  [[nodiscard]] std::int64_t size() const noexcept {
    std::int64_t size = 0;
    for (const Lane& lane : popped_) size -= lane.count.load();
    for (const Lane& lane : pushed_) size += lane.count.load();
    return size;
  }

 private:
  static constexpr std::size_t lanes = 16;
  static constexpr std::int64_t check_interval = 256;
  static constexpr std::int64_t exact_below = 16 * static_cast<std::int64_t>(lanes) * check_interval;

  struct alignas(64) Lane {
    Atomic<std::int64_t> count{0};
  };

  const std::int64_t capacity_;
  Atomic<bool> is_full_{false};
  Atomic<std::size_t> consumers_{0};
  alignas(64) Atomic<std::int64_t> cancelled_{0};  // Since the last sweep.
  alignas(64) UnorderedQueue tasks_;
  std::array<Lane, lanes> pushed_;
  std::array<Lane, lanes> popped_;
};

}  // namespace filch::detail
