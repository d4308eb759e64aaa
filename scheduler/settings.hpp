#pragma once

#include <filch/thread_pool_executor.hpp>

#include "admission.hpp"

namespace filch::detail {

/// The options that decide admission. Copying them runs no user code.
struct Settings {
  /// Resolves the default thread counts, and checks.
  static Settings of(const ThreadPoolOptions& options);

  /// Throws std::invalid_argument for a bad option.
  void check() const;

  [[nodiscard]] Limits limits() const;
  void copy_to(ThreadPoolOptions& options) const;

  Count core_threads;
  Count max_threads;
  Duration keep_alive;
  bool core_threads_time_out;
  WorkQueue queue;
  Growth growth;
  bool serial;
  Rejection rejection;
};

}  // namespace filch::detail
