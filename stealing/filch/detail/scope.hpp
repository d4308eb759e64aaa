#pragma once

#include <cstddef>
#include <cstdint>
#include <filch/detail/float_mode.hpp>
#include <filch/detail/outcome.hpp>

namespace filch::detail {

/// Tasks that are waited for together, whichever deques they are in.
class Scope {
 public:
  explicit Scope(FloatMode float_mode) noexcept : float_mode_(float_mode) {}

  // Relaxed: the task is published after this, by the deque.
  void add(std::uint64_t count) noexcept { pending_.fetch_add(count * one, std::memory_order_relaxed); }

  /// The caller's last touch of the scope, which a waiter may destroy once nothing is pending.
  void finish(std::uint64_t count) noexcept {
    if (pending_.fetch_sub(count * one) == (count * one | slept_on)) ring(this);
  }

  /// The tasks that have not finished, and the credit that threads hold for tasks to come.
  [[nodiscard]] std::uint64_t pending() const noexcept { return pending_.load() / one; }

  /// Goes with every push of a task, because a sleeping waiter may be the only thread that can run it. It
  /// may come first: a waiter that sleeps later pins the deque, and so sees the task or has it shared.
  void wake_waiters() noexcept {
    // Relaxed: a waiter sets the flag before it pins, so the deque's lock orders this.
    wake_if_slept_on(pending_.load(std::memory_order_relaxed));
  }

  /// Asks for the scope's bell to be rung when a task is added or the last one finishes; false if it has.
  [[nodiscard]] bool request_ring() noexcept { return pending_.fetch_or(slept_on) >= one; }

  /// Its open cells in the shared parts of all deques. A waiter that finds none need not search.
  [[nodiscard]] std::ptrdiff_t shared_count() const noexcept { return shared_.load(); }
  /// Called under a deque's lock. A waiter that exposed that deque may have missed the cells shared now.
  void count_shared(std::ptrdiff_t change) noexcept {
    shared_.fetch_add(change);
    if (change > 0) wake_if_slept_on(pending_.load());
  }

  Outcome& outcome() noexcept { return outcome_; }
  [[nodiscard]] FloatMode float_mode() const noexcept { return float_mode_; }

 private:
  static constexpr std::uint64_t slept_on = 1, one = 2;
  static void ring(const void* scope) noexcept;

  void wake_if_slept_on(std::uint64_t pending) noexcept {
    if ((pending & slept_on) != 0) [[unlikely]] {
      pending_.fetch_and(~slept_on);
      ring(this);
    }
  }

  Atomic<std::uint64_t> pending_{0};
  Atomic<std::ptrdiff_t> shared_{0};
  Outcome outcome_;
  const FloatMode float_mode_;
};

}  // namespace filch::detail
