#pragma once

namespace filch::detail {

class PoolCore;

/// A second handle of a pool, kept in its core, for when the real one may be gone. It holds no reference, and
/// is never destroyed.
template <class Handle>
class StandIn {
 public:
  explicit StandIn(PoolCore& core) noexcept : handle_(core) {}
  ~StandIn() {}

  Handle& get() noexcept { return handle_; }

 private:
  union {
    Handle handle_;
  };
};

}  // namespace filch::detail
