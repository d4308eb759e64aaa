#pragma once

#include <cstddef>
#include <cstdint>
#include <filch/detail/float_mode.hpp>
#include <filch/detail/outcome.hpp>

namespace filch::detail {

class Worker;

/// Tasks that are waited for together, whichever deques they are in.
class Scope {
 public:
  /// `creator` is the worker that is expected to add most of the tasks, if there is one.
  explicit Scope(FloatMode float_mode, const Worker* creator = nullptr) noexcept
      : creator_(creator), float_mode_(float_mode) {}

  // Relaxed: the task is published after this, by the deque.
  void add(std::uint64_t count) noexcept { balance_.fetch_add(count * one, std::memory_order_relaxed); }

  [[nodiscard]] const Worker* creator() const noexcept { return creator_; }

  /// Adds one task without a read-modify-write.
  void add_as_creator() noexcept {
    // Relaxed: there is one writer, and the task is published after this, by the deque.
    created_.store(created_.load(std::memory_order_relaxed) + one, std::memory_order_relaxed);
  }

  /// The caller's last touch of the scope, which a waiter may destroy once nothing is pending.
  void finish(std::uint64_t count) noexcept {
    // An old value is lower, so it can only ring the bell in vain.
    const std::uint64_t created = created_.load();
    const std::uint64_t left = balance_.fetch_sub(count * one) - count * one + created;
    if ((left & slept_on) != 0 && static_cast<std::int64_t>(left) <= std::int64_t{slept_on}) ring(this);
  }

  /// The tasks that have not finished, and the credit that threads hold for tasks to come.
  [[nodiscard]] std::uint64_t pending() const noexcept { return pending_given(balance_.load()); }

  /// Goes with every push of a task, because a sleeping waiter may be the only thread that can run it. It
  /// may come first: a waiter that sleeps later pins the deque, and so sees the task or has it shared.
  void wake_waiters() noexcept {
    // Relaxed: a waiter sets the flag before it pins, so the deque's lock orders this.
    wake_if_slept_on(balance_.load(std::memory_order_relaxed));
  }

  /// Asks for the scope's bell to be rung when a task is added or the last one finishes; false if it has.
  [[nodiscard]] bool request_ring() noexcept { return pending_given(balance_.fetch_or(slept_on)) != 0; }

  /// Its open cells in the shared parts of all deques. A waiter that finds none need not search.
  [[nodiscard]] std::ptrdiff_t shared_count() const noexcept { return shared_.load(); }
  /// Called under a deque's lock. A waiter that exposed that deque may have missed the cells shared now.
  void count_shared(std::ptrdiff_t change) noexcept {
    shared_.fetch_add(change);
    if (change > 0) wake_if_slept_on(balance_.load());
  }

  Outcome& outcome() noexcept { return outcome_; }
  [[nodiscard]] FloatMode float_mode() const noexcept { return float_mode_; }

 private:
  static constexpr std::uint64_t slept_on = 1, one = 2;
  static void ring(const void* scope) noexcept;

  // `balance` is read first, so every task that it shows as finished is among the created ones.
  [[nodiscard]] std::uint64_t pending_given(std::uint64_t balance) const noexcept {
    return (balance + created_.load()) / one;
  }

  void wake_if_slept_on(std::uint64_t balance) noexcept {
    if ((balance & slept_on) != 0) [[unlikely]] {
      balance_.fetch_and(~slept_on);
      ring(this);
    }
  }

  Atomic<std::uint64_t> balance_{0};  // Tasks added by others, less all that have finished. It wraps around.
  Atomic<std::uint64_t> created_{0};  // Tasks added by the creator.
  const Worker* const creator_;
  Atomic<std::ptrdiff_t> shared_{0};
  Outcome outcome_;
  const FloatMode float_mode_;
};

}  // namespace filch::detail
