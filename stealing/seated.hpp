#pragma once

#include <filch/detail/worker.hpp>

namespace filch::detail {

/// Calls `f` as one of the current pool's threads, so that an outside caller starts on its own tasks at once.
template <class F>
void run_seated(const F& f) {
  if (current_worker != nullptr) return f();
  const Seat seat(common_core());
  f();
}

}  // namespace filch::detail
