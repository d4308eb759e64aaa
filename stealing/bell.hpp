#pragma once

#include <cstdint>
#include <filch/detail/sync.hpp>

namespace filch::detail {

/// Where a thread sleeps on a cell or a scope. Bells are static and shared by address, so one can be rung
/// after the sleeper has seen what it waited for and destroyed it.
class Bell {
 public:
  static Bell& of(const void* awaited) noexcept;

  /// Call this before checking whether to sleep.
  [[nodiscard]] std::uint32_t rings() const noexcept { return rings_.load(); }

  /// Sleeps unless the bell has rung since `rings`. It may return for a stranger's sake.
  void sleep(std::uint32_t rings) noexcept { futex_wait(rings_, rings); }

  void ring() noexcept {
    rings_.fetch_add(1);
    futex_wake_all(rings_);
  }

 private:
  Futex rings_{0};
};

}  // namespace filch::detail
