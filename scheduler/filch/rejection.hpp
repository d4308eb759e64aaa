#pragma once

#include <cstdint>
#include <filch/duration.hpp>
#include <filch/errors.hpp>
#include <filch/task.hpp>
#include <functional>
#include <memory>

namespace filch {

class ThreadPoolExecutor;

/// What a ThreadPoolExecutor does with a task that it cannot take. After shutdown, every built-in policy but
/// `discard` throws RejectedExecution.
class Rejection {
 public:
  enum class Kind : std::uint8_t { abort, caller_runs, discard, discard_oldest, block, custom };
  using Handler = std::function<void(Task, RejectReason, ThreadPoolExecutor&)>;

  /// Throws RejectedExecution.
  static Rejection abort() { return Rejection(Kind::abort); }
  /// Runs the task on the submitting thread, without the hooks. A failure goes to its future or to
  /// `on_error`.
  static Rejection caller_runs() { return Rejection(Kind::caller_runs); }
  /// Drops the task. Its future gives RejectedExecution.
  static Rejection discard() { return Rejection(Kind::discard); }
  /// Drops the task that has waited longest (among those of the lowest priority), and queues the new one.
  static Rejection discard_oldest() { return Rejection(Kind::discard_oldest); }
  /// Waits for room. The pool's own workers cannot, and get RejectedExecution.
  static Rejection block() { return block_for(std::chrono::hours::max()); }
  /// The same, but throws RejectedExecution when `timeout` is over.
  static Rejection block_for(Duration timeout) { return Rejection(Kind::block, timeout); }
  /// Gives the task to `handler`, on the submitting thread. If that drops it, its future gives
  /// RejectedExecution. If the task came through an ExecutorRef, the handler gets another handle of the same
  /// pool.
  static Rejection custom(Handler handler) {
    return Rejection(Kind::custom, {}, std::make_shared<const Handler>(std::move(handler)));
  }

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  /// How long the kind `block` waits.
  [[nodiscard]] Duration timeout() const noexcept { return timeout_; }
  /// Null unless the kind is `custom`.
  [[nodiscard]] const Handler* handler() const noexcept { return handler_.get(); }

 private:
  explicit Rejection(Kind kind, Duration timeout = {}, std::shared_ptr<const Handler> handler = nullptr)
      : kind_(kind), timeout_(timeout), handler_(std::move(handler)) {}

  Kind kind_;
  Duration timeout_;
  std::shared_ptr<const Handler> handler_;
};

}  // namespace filch
