#pragma once

#include <filch/detail/sync.hpp>
#include <filch/duration.hpp>

namespace filch::detail {

/// How many workers a pool has, and how many more are being started and may yet fail.
class Headcount {
 public:
  [[nodiscard]] std::int64_t alive() const noexcept { return alive_.load(); }
  /// Alive or starting.
  [[nodiscard]] std::int64_t total() const noexcept { return total_.load(); }

  /// Counts one more as starting, if there are fewer than `limit`. `confirm` or `cancel` must follow.
  [[nodiscard]] bool reserve(std::int64_t limit) noexcept {
    std::int64_t now = total_.load();
    while (now < limit && !total_.compare_exchange_weak(now, now + 1)) {
    }
    return now < limit;
  }

  void confirm() noexcept {
    if (alive_.fetch_add(1) == 0) announce();
  }

  void cancel() noexcept {
    total_.fetch_sub(1);
    announce();
  }

  void retire() noexcept {
    alive_.fetch_sub(1);
    total_.fetch_sub(1);
    announce();
  }

  /// Waits while no worker is alive and one is starting; false if that takes long. The thread factory may be
  /// waiting for the caller.
  bool await_first() noexcept {
    constexpr std::chrono::milliseconds patience{250};
    for (const Deadline deadline = deadline_after(patience);;) {
      const std::uint32_t seen = changes_.load();
      if (alive() != 0 || total() == 0) return true;
      if (!futex_wait(changes_, seen, deadline)) return false;
    }
  }

 private:
  void announce() noexcept {
    changes_.fetch_add(1);
    futex_wake_all(changes_);
  }

  Atomic<std::int64_t> alive_{0};
  Atomic<std::int64_t> total_{0};
  Futex changes_{0};
};

}  // namespace filch::detail
