// Who looks for work, who sleeps, and whom to wake. docs/protocols/thread-pool.md has the argument.
#pragma once

#include <filch/detail/chain.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/parker.hpp>

namespace filch::detail {

/// The deadline of work that is due already.
inline constexpr Deadline at_once = Deadline::min();

/// How the one worker that waits for a deadline sleeps and is woken.
class Alarm {
 public:
  /// Sleeps until `deadline` or `interrupt`, and may return early. Only one thread at a time calls it.
  virtual void sleep(Parker& parker, Deadline deadline) noexcept { parker.park(deadline); }

  /// Ends a `sleep` that is in progress or about to begin. It is called under a lock.
  virtual void interrupt(Parker& parker) noexcept { parker.unpark(); }

 protected:
  ~Alarm() = default;
};

/// A worker is busy, searching or asleep. While work is pending and somebody sleeps, either a worker
/// searches, or one sleeper, the watcher, will wake by the time the work is due. Publishing work, and the
/// look at it after `enlist` or `stop_search`, must be sequentially consistent.
class IdleWorkers {
 public:
  /// One worker's bed.
  class Sleeper : public Chained<Sleeper> {
    friend class IdleWorkers;
    Parker parker_;
    bool is_listed_ = false;
  };

  explicit IdleWorkers(Alarm& alarm) : alarm_(alarm) {}

  /// Returns how many search now.
  std::uint32_t start_search() { return searchers(state_.fetch_add(one_searcher)) + 1; }

  /// True for the last searcher, which must then look for more work and `notify` of it.
  [[nodiscard]] bool stop_search() { return searchers(state_.fetch_sub(one_searcher)) == 1; }

  /// Sees to it that a worker looks for work by `due`, unless all are busy.
  void notify(Deadline due) {
    if (has_only_sleepers(state_.load())) wake_for(due);
  }

  /// Turns a searcher into a sleeper. It must look for work once more, perhaps `sleep`, and then `rise`.
  void enlist(Sleeper& self) {
    const Lock lock(mutex_);
    sleepers_.push_back(self);
    self.is_listed_ = true;
    state_.fetch_add(one_sleeper - one_searcher);
  }

  /// Sleeps until woken or until `limit`, and no longer than `due` unless another worker watches for that.
  void sleep(Sleeper& self, Deadline due, Deadline limit) {
    if (due != never && take_watch(self, due)) return alarm_.sleep(self.parker_, std::min(due, limit));
    self.parker_.park(limit);
  }

  /// Turns a sleeper into a searcher, unless its waker has done so.
  void rise(Sleeper& self) {
    const Lock lock(mutex_);
    if (watcher_ == &self) watcher_ = nullptr;
    if (self.is_listed_) unlist(self);
    self.parker_.try_take();
  }

  void wake_all() {
    const Lock lock(mutex_);
    while (Sleeper* sleeper = sleepers_.back()) wake(*sleeper);
  }

 private:
  static constexpr std::uint64_t one_searcher = 1, one_sleeper = std::uint64_t{1} << 32U;
  static std::uint32_t searchers(std::uint64_t state) { return static_cast<std::uint32_t>(state); }
  static bool has_only_sleepers(std::uint64_t state) { return state != 0 && searchers(state) == 0; }

  [[gnu::noinline]] void wake_for(Deadline due) {
    const Lock lock(mutex_);
    if (!has_only_sleepers(state_.load())) return;
    // With no searcher, a watcher is still listed.
    if (watcher_ == nullptr) {
      wake(*sleepers_.back());
    } else if (due < watched_) {
      wake(*watcher_);
    }
  }

  bool take_watch(Sleeper& self, Deadline due) {
    const Lock lock(mutex_);
    if (!self.is_listed_) return false;
    if (watcher_ != nullptr) {
      if (due < watched_ && watcher_->is_listed_) wake(*watcher_);
      return false;
    }
    watcher_ = &self;
    watched_ = due;
    return true;
  }

  void wake(Sleeper& sleeper) FILCH_REQUIRES(mutex_) {
    unlist(sleeper);
    if (&sleeper == watcher_) return alarm_.interrupt(sleeper.parker_);
    sleeper.parker_.unpark();
  }

  void unlist(Sleeper& sleeper) FILCH_REQUIRES(mutex_) {
    sleepers_.remove(sleeper);
    sleeper.is_listed_ = false;
    state_.fetch_sub(one_sleeper - one_searcher);
  }

  alignas(128) Atomic<std::uint64_t> state_{0};
  Alarm& alarm_;
  Mutex mutex_;
  Chain<Sleeper> sleepers_ FILCH_GUARDED_BY(mutex_);  // The most recently idle one is last.
  Sleeper* watcher_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Deadline watched_ FILCH_GUARDED_BY(mutex_) = never;
};

}  // namespace filch::detail
