// The exceptions that filch throws, beside the standard ones for bad arguments and misuse.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace filch {

enum class RejectReason {
  saturated,  ///< No thread and no place in the queue was free.
  shut_down,  ///< The pool takes no more tasks.
  no_thread,  ///< The pool has no thread and could not start one.
};

/// A pool refused a task, which therefore never runs.
class RejectedExecution : public std::runtime_error {
 public:
  explicit RejectedExecution(RejectReason reason, const std::string& pool = {},
                             const std::string& cause = {});
  [[nodiscard]] RejectReason reason() const noexcept { return reason_; }

 private:
  RejectReason reason_;
};

/// A task was dropped before it started, or a call was cut short by a stop request.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override;
};

/// A timed `invoke_any` was cut short because no task succeeded in time.
class TimedOut : public Cancelled {
 public:
  [[nodiscard]] const char* what() const noexcept override;
};

namespace detail {

[[nodiscard]] bool is_cancellation(const std::exception_ptr& error) noexcept;

/// The text of any exception, for a log line.
[[nodiscard]] std::string describe(const std::exception_ptr& error);

/// The default error handler: one line on stderr.
void print_error(const std::string& pool, const std::exception_ptr& error) noexcept;

}  // namespace detail
}  // namespace filch
