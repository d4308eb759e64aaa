// Whether the running task is unwinding. A thread that waits in a destructor may run other tasks, to which
// the exception that is on its way means nothing.
#pragma once

namespace filch::detail {

/// While one is alive, `is_unwinding` ignores the exceptions that were on their way before.
class FreshStart {
 public:
  FreshStart() noexcept;
  FreshStart(const FreshStart&) = delete;
  FreshStart& operator=(const FreshStart&) = delete;
  ~FreshStart();

 private:
  int outer_;
};

[[nodiscard]] bool is_unwinding() noexcept;

}  // namespace filch::detail
