#pragma once

#include <exception>
#include <filch/detail/mutex.hpp>
#include <stop_token>

namespace filch::detail {

/// How the tasks of one group or algorithm are faring: their first failure, and whether the rest are to be
/// skipped.
class Outcome {
 public:
  /// Whether tasks that have not started are to be skipped.
  // Relaxed: a late answer only lets one more task run, and the lock orders the rest.
  [[nodiscard]] bool is_stopped() const noexcept { return is_stopped_.load(std::memory_order_relaxed); }

  /// Stops the rest. The first failure is kept, but a real one replaces Cancelled.
  void fail(std::exception_ptr error) noexcept;
  void cancel() noexcept { fail(nullptr); }

  /// A token that is triggered when the rest are stopped.
  [[nodiscard]] std::stop_token stop_token();

  /// Once every task has exited: throws the failure, or Cancelled, and starts afresh.
  void conclude() {
    if (is_stopped()) [[unlikely]] {
      throw_failure();
    }
  }

  /// The same, but returns the failure; null if the tasks were only cancelled.
  std::exception_ptr take_failure() noexcept;

 private:
  [[noreturn]] void throw_failure();

  Atomic<bool> is_stopped_{false};
  bool has_real_failure_ FILCH_GUARDED_BY(mutex_) = false;
  Mutex mutex_;
  std::exception_ptr error_ FILCH_GUARDED_BY(mutex_);
  std::stop_source stop_ FILCH_GUARDED_BY(mutex_){std::nostopstate};
};

}  // namespace filch::detail
