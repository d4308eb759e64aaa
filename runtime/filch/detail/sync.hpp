// The seam between filch's protocols and the machine. The model checks replace this one header.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

// The stress build names an atomic that pauses at random.
#ifndef FILCH_ATOMIC
#define FILCH_ATOMIC std::atomic
#endif

namespace filch::detail {

template <class T>
using Atomic = FILCH_ATOMIC<T>;

using Futex = Atomic<std::uint32_t>;

/// Sleeps while `word` holds `expected`, at most until `deadline`. It may return early for no reason.
/// Returns false once the deadline has passed.
bool futex_wait(
    Futex& word, std::uint32_t expected,
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max());

/// Wakes sleepers on `word`, whose memory may have been freed meanwhile.
void futex_wake_one(Futex& word);
void futex_wake_all(Futex& word);

/// The cheap half of an asymmetric fence: it acts as a full fence against a `heavy_barrier` elsewhere.
inline void light_barrier() { std::atomic_signal_fence(std::memory_order_seq_cst); }

/// The dear half, which interrupts every running thread of the process. Needs `has_heavy_barrier`.
void heavy_barrier();
bool has_heavy_barrier();

/// One step of a busy wait.
inline void cpu_relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// One step of a wait for another thread's next few instructions, in case it has lost its CPU.
void yield_cpu();

/// A bounded busy wait: `while (!done() && spin.again()) {}`.
class Spin {
 public:
  explicit Spin(std::chrono::nanoseconds budget) : budget_(budget) {}

  /// Pauses briefly; false once the budget is spent.
  bool again();

  /// How long it had spun at the last `again`.
  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return elapsed_; }

 private:
  std::chrono::nanoseconds budget_;
  std::chrono::nanoseconds elapsed_{};
  std::chrono::nanoseconds last_yield_{};
  std::chrono::steady_clock::time_point start_{};
};

}  // namespace filch::detail
