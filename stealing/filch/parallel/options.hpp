#pragma once

#include <filch/count.hpp>
#include <stop_token>

namespace filch {

/// The last, optional argument of a parallel algorithm.
struct LoopOptions {
  /// Elements are handed out in blocks of this many. With 0, filch chooses.
  Count grain = 0;
  /// A stop request on this token skips the work that has not started, and the call throws Cancelled.
  std::stop_token stop = {};
};

}  // namespace filch
