#pragma once

#include <concepts>
#include <filch/detail/context.hpp>
#include <filch/detail/usage.hpp>
#include <utility>

namespace filch {

/// Calls `f`, which is expected to block. Inside a ForkJoinPool, a spare thread covers for this one
/// meanwhile.
template <std::invocable F>
decltype(auto) blocking(F&& f) {
  const detail::BlockedRegion blocked;
  return std::forward<F>(f)();
}

FILCH_USAGE(blocking, "takes f(); wrap the blocking call in a lambda");

}  // namespace filch
