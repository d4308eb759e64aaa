#pragma once

#include <filch/errors.hpp>

namespace filch::detail {

/// Why a task was not taken; empty if it was. GCC would return a std::optional through memory, in pieces that
/// stall the load of the whole.
class Refusal {
 public:
  Refusal() = default;
  Refusal(RejectReason reason) noexcept : reason_(static_cast<int>(reason)) {}

  explicit operator bool() const noexcept { return reason_ != none; }
  RejectReason operator*() const noexcept { return static_cast<RejectReason>(reason_); }
  bool operator==(const Refusal&) const = default;

 private:
  static constexpr int none = -1;
  int reason_ = none;
};

}  // namespace filch::detail
