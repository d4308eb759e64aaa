#pragma once

#include <cstdint>

namespace filch::detail {

/// A thread's rounding mode, flush-to-zero and exception masks.
class FloatMode {
 public:
  /// The calling thread's.
  static FloatMode current() noexcept;
  /// Makes it the calling thread's.
  void apply() const noexcept;

  bool operator==(const FloatMode&) const = default;

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace filch::detail
