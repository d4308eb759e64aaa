// Where the pools tell what they do: the one layer under the timeline, the histograms and snapshots.
// The model checks replace this header.
#pragma once

#include <atomic>
#include <chrono>
#include <filch/detail/chain.hpp>
#include <filch/detail/ledger.hpp>
#include <filch/detail/mutex.hpp>
#include <filch/detail/os_threads.hpp>
#include <string>

namespace filch {
class Task;
struct Snapshot;
}  // namespace filch

namespace filch::detail {

class FutureState;
class Label;
struct Histograms;

/// Adds to a counter of Activity in the pool that the calling thread works for, if there is one.
void count_activity(Counter counter) noexcept;

/// Zero while no timeline is recorded; otherwise it changes whenever one starts.
extern constinit std::atomic<std::uint32_t> trace_epoch;

/// How many timelines are being recorded, plus how many pools keep histograms.
extern constinit std::atomic<std::uint32_t> observers;

// Relaxed: a recorder's own locks decide which events it takes.
inline bool is_tracing() noexcept { return trace_epoch.load(std::memory_order_relaxed) != 0; }

/// What one thread is doing. Its atomics are relaxed: only that thread writes, and nothing follows from them.
struct Lane {
  std::atomic<std::int64_t> busy_since{0};  ///< On the coarse clock; 0 while it has no work.
  std::atomic<bool> is_asleep{false};
  Mutex mutex;
  const Label* label FILCH_GUARDED_BY(mutex) = nullptr;  ///< The innermost.

  /// A task starts. Even the coarse clock would slow a stream of tiny ones, so up to 32 of those share one
  /// reading.
  void on_task() noexcept {
    if (--reuses_left < 0) [[unlikely]] {
      read_clock();
    }
  }
  void read_clock() noexcept;

  void set_busy_since(std::int64_t time) noexcept {
    busy_since.store(time, std::memory_order_relaxed);
    reuses_left = 0;
  }

  std::int64_t reading = 0;
  std::int32_t reuses_left = 0;
  std::uint32_t readings_alike = 0;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local Lane own_lane;

/// One pool's probe. It is on while a timeline is recorded or the pool keeps histograms.
class Probe {
 public:
  enum class Work : std::uint8_t { task, forks };

  Probe(const std::string& pool_name, const Ledger& ledger) noexcept : name_(pool_name), ledger_(ledger) {}
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  [[nodiscard]] bool is_on() const noexcept {
    // Relaxed: only a shortcut to the answer.
    return __builtin_expect(observers.load(std::memory_order_relaxed) != 0, false) &&
           (histograms() != nullptr || is_tracing());
  }

  /// For snapshots, which are always possible: the thread starts a task, and it has run out of them.
  static void on_task() noexcept { own_lane.on_task(); }
  static void on_idle() noexcept { own_lane.set_busy_since(0); }

  /// Surrounds work that the thread may take up in the middle of a task.
  class Detour {
   public:
    Detour() noexcept { own_lane.reuses_left = 0; }
    Detour(const Detour&) = delete;
    Detour& operator=(const Detour&) = delete;
    ~Detour() { own_lane.set_busy_since(outer_since_); }

   private:
    const std::int64_t outer_since_ = own_lane.busy_since.load(std::memory_order_relaxed);
  };

  // These five are for a probe that is on.

  /// `task` has been counted in. It may be wrapped, to carry the time.
  void on_submit(Task& task) noexcept;
  /// A submitted task is about to run.
  void on_take(Task& task) noexcept;
  void on_take(FutureState& job) noexcept;
  /// A timer is about to run, `lateness` after it was due.
  void on_timer(FutureState& job, std::chrono::nanoseconds lateness) noexcept;

  /// Surrounds a submitted task, or a stretch of forks that the thread has taken from a deque.
  class Run {
   public:
    Run(Probe& probe, Work work) noexcept;
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run();

   private:
    Probe& probe_;
    const bool is_traced_ = is_tracing();
    std::int64_t timed_from_ = 0;
  };

  /// Surrounds a system call that puts the thread to sleep.
  class Sleep {
   public:
    Sleep() noexcept;
    Sleep(const Sleep&) = delete;
    Sleep& operator=(const Sleep&) = delete;
    ~Sleep();

   private:
    const bool is_traced_ = is_tracing();
  };

  /// While one is alive, snapshots list its thread as one of the pool's.
  class Presence : public Chained<Presence> {
   public:
    explicit Presence(Probe& probe) noexcept;
    Presence(const Presence&) = delete;
    Presence& operator=(const Presence&) = delete;
    ~Presence();

   private:
    friend class Probe;
    Probe& probe_;
    Lane& lane_ = own_lane;
    const os::ThreadIdentity identity_ = os::own_identity();
  };

  void list_workers(Snapshot& snapshot);

  void keep_histograms();
  /// Null before `keep_histograms`.
  // Acquire: pairs with the exchange in keep_histograms().
  [[nodiscard]] Histograms* histograms() const noexcept {
    return histograms_.load(std::memory_order_acquire);
  }

 private:
  void sample_queue() noexcept;
  void record_wait(std::int64_t queued_at) noexcept;

  std::atomic<Histograms*> histograms_{nullptr};
  const std::string& name_;
  const Ledger& ledger_;
  std::atomic<std::int64_t> next_sample_{0};
  Mutex mutex_;
  Chain<Presence> threads_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
