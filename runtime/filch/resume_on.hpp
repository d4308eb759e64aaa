#pragma once

#include <coroutine>
#include <exception>
#include <filch/detail/unwinding.hpp>
#include <filch/errors.hpp>
#include <filch/executor.hpp>
#include <utility>

namespace filch {
namespace detail {

class ResumeOn {
 public:
  explicit ResumeOn(ExecutorRef executor) : executor_(std::move(executor)) { executor_.check_not_empty(); }

  [[nodiscard]] static bool await_ready() noexcept { return false; }

  bool await_suspend(std::coroutine_handle<> coroutine) noexcept {
    coroutine_ = coroutine;
    Task task = Resumer(*this);
    std::exception_ptr refusal = executor_.offer(task);
    if (!refusal || !task) return true;
    // Returning resumes it, and not the task's destructor, so that a loop of retries needs no stack.
    coroutine_ = std::noop_coroutine();
    refusal_ = std::move(refusal);
    return false;
  }

  void await_resume() const {
    if (refusal_) std::rethrow_exception(refusal_);
    if (!has_run_) throw Cancelled();
  }

 private:
  /// Resumes the coroutine exactly once: when it is run, or else when it is destroyed.
  class Resumer : public Refusable {
   public:
    using relocates_bitwise = void;
    explicit Resumer(ResumeOn& awaiter) noexcept : awaiter_(&awaiter) {}
    Resumer(Resumer&& other) noexcept : awaiter_(std::exchange(other.awaiter_, nullptr)) {}
    ~Resumer() {
      if (awaiter_ == nullptr) return;
      const FreshStart fresh_start;
      resume(false);
    }

    void operator()() { resume(true); }
    void refuse(const std::exception_ptr& why) noexcept {
      if (awaiter_ != nullptr) awaiter_->refusal_ = why;
    }

   private:
    void resume(bool has_run) {
      if (awaiter_ == nullptr) return;
      awaiter_->has_run_ = has_run;
      std::exchange(awaiter_, nullptr)->coroutine_.resume();
    }
    ResumeOn* awaiter_;
  };

  ExecutorRef executor_;
  std::coroutine_handle<> coroutine_;
  std::exception_ptr refusal_;
  bool has_run_ = false;
};

}  // namespace detail

/// `co_await resume_on(executor)` continues the coroutine as a task of `executor`. It throws
/// RejectedExecution if the executor refuses that task, and Cancelled if the task is destroyed unrun.
[[nodiscard]] inline detail::ResumeOn resume_on(ExecutorRef executor) {
  return detail::ResumeOn(std::move(executor));
}

}  // namespace filch
