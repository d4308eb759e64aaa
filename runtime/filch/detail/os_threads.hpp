// What observing a thread asks of Linux.
#pragma once

#include <array>
#include <cstdint>

namespace filch::detail::os {

/// What `top` and a debugger call a thread.
struct ThreadIdentity {
  int process = 0;
  int id = 0;
  std::array<char, 16> name{};
};

ThreadIdentity own_identity() noexcept;

/// The steady clock as of the kernel's last tick: a few milliseconds behind, and several times cheaper.
std::int64_t coarse_nanoseconds() noexcept;

}  // namespace filch::detail::os
