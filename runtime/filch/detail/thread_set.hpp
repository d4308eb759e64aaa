#pragma once

#include <filch/detail/ledger.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/os.hpp>
#include <filch/thread.hpp>
#include <functional>
#include <string>

namespace filch::detail {

class PoolCore;

/// Starts, counts and joins a pool's threads. How many there should be is the pool's own business.
class ThreadSet {
 public:
  /// What a worker does, given its own counters. The thread retires when it returns.
  using Loop = std::function<void(Tally&)>;

  ThreadSet(PoolCore& pool, ThreadFactory factory, std::size_t stack_size);
  ThreadSet(const ThreadSet&) = delete;
  ThreadSet& operator=(const ThreadSet&) = delete;
  ~ThreadSet();

  /// Runs `loop` on a new thread; false if that failed or the set is closed. It calls the user's factory,
  /// so hold no lock.
  bool start(Loop loop) noexcept;

  /// Refuses further starts; true for the first call.
  bool close() noexcept;
  [[nodiscard]] bool is_closed() const noexcept { return is_closed_.load(); }

  /// True once, when the set is closed and its last thread has retired.
  bool claim_end() noexcept;

  /// Waits until the retired threads are gone.
  void join() noexcept;

  /// Nobody will call `join`, so retired threads are detached. TSan would report one that is neither as a
  /// leak.
  void let_go() noexcept;

  /// Fills in `threads` and `largest_threads`.
  void describe(Stats& stats) const noexcept;

  /// Why the latest start failed.
  [[nodiscard]] std::string last_failure() const;

 private:
  struct Member;
  void launch(Loop loop);
  void live(Member& member) noexcept;
  void retire(Thread& self) noexcept;

  PoolCore& pool_;
  const ThreadFactory factory_;
  const std::size_t stack_size_;
  const os::Heritage heritage_;
  Atomic<std::uint64_t> names_used_{0};
  Atomic<bool> is_closed_{false};

  mutable Mutex mutex_;
  std::uint64_t starting_ FILCH_GUARDED_BY(mutex_) = 0;
  std::uint64_t alive_ FILCH_GUARDED_BY(mutex_) = 0;
  std::uint64_t leaving_ FILCH_GUARDED_BY(mutex_) = 0;
  std::uint64_t largest_ FILCH_GUARDED_BY(mutex_) = 0;
  bool has_ended_ FILCH_GUARDED_BY(mutex_) = false;
  bool is_let_go_ FILCH_GUARDED_BY(mutex_) = false;
  std::string last_failure_ FILCH_GUARDED_BY(mutex_);
  /// Each retiring thread joins the one before, so this is the only one left to join.
  Thread last_retired_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
