#pragma once

#include <coroutine>
#include <filch/detail/continuation.hpp>
#include <filch/detail/job.hpp>
#include <filch/detail/reader.hpp>
#include <filch/detail/usage.hpp>
#include <filch/duration.hpp>
#include <filch/errors.hpp>
#include <filch/executor.hpp>
#include <future>
#include <memory>

namespace filch {

template <class T>
class Future;

/// Cancels a task from any thread. It is copyable, and may outlive the future and the pool.
class Canceller {
 public:
  Canceller() noexcept = default;
  explicit Canceller(detail::FutureState& state) noexcept : state_(&state) {}

  /// As `Future::cancel`.
  bool cancel() const noexcept { return state_ && state_->cancel(); }

 private:
  detail::Ref<detail::FutureState> state_;
};

namespace detail {

/// What Future and SharedFuture have in common. Each call throws std::future_error if there is no state.
template <class Derived>
class FutureBase {
 public:
  [[nodiscard]] bool ready() const { return state().is_ready(); }

  /// Waits until the future is ready. A pool's thread runs the task itself if it is still queued in that
  /// pool.
  void wait() const { state().wait(); }

  /// Waits at most `timeout`, and runs nothing.
  std::future_status wait_for(Duration timeout) const {
    return state().wait_until(deadline_after(timeout)) ? std::future_status::ready
                                                       : std::future_status::timeout;
  }

  template <class Clock, class Unit>
  std::future_status wait_until(std::chrono::time_point<Clock, Unit> time) const {
    for (;;) {
      const Duration left = time_until(time);
      const std::future_status status = wait_for(left);
      if (status == std::future_status::ready || left <= Duration()) return status;
    }
  }

  /// True if this call kept the body from ever starting; the future then throws Cancelled.
  /// A running body has its stop token triggered and keeps its own result.
  bool cancel() const { return state().cancel(); }

  [[nodiscard]] Canceller canceller() const { return Canceller(state()); }

 private:
  FutureState& state() const { return static_cast<const Derived&>(*this).reader().state(); }
};

/// Makes and opens futures, for filch itself.
struct FutureAccess {
  template <class T>
  static Future<T> make(Ref<ValueState<T>> state) noexcept {
    return Future<T>(Reader<T>(std::move(state)));
  }
  template <class T>
  static ValueState<T>& state(const Future<T>& future) {
    return future.reader_.state();
  }
};

}  // namespace detail

/// A copyable future, which any number of threads may read any number of times.
template <class T>
class SharedFuture : public detail::FutureBase<SharedFuture<T>> {
 public:
  SharedFuture() noexcept = default;

  [[nodiscard]] bool valid() const noexcept { return reader_ != nullptr; }

  /// Waits, then returns a const reference to the value or throws the failure.
  decltype(auto) get() const {
    detail::ValueState<T>& state = reader().state();
    state.wait();
    state.rethrow_shared();
    if constexpr (!std::is_void_v<T>) return std::as_const(state.value());
  }

 private:
  friend class Future<T>;
  friend class detail::FutureBase<SharedFuture>;

  const detail::Reader<T>& reader() const {
    if (!reader_) detail::throw_no_state();
    return *reader_;
  }

  std::shared_ptr<const detail::Reader<T>> reader_;
};

/// The outcome of a task. Destroying it neither waits nor cancels; a failure that was never read goes to the
/// pool's `on_error`.
template <class T>
class Future : public detail::FutureBase<Future<T>> {
 public:
  using value_type = T;

  Future() noexcept = default;

  /// False once the future is moved from, read, shared or continued.
  [[nodiscard]] bool valid() const noexcept { return reader_.has_state(); }

  /// Waits, then returns the value or throws the failure. It can be called once.
  T get() {
    this->wait();
    return reader_.take();
  }

  [[nodiscard]] SharedFuture<T> share() && {
    static_cast<void>(reader_.state());
    SharedFuture<T> shared;
    shared.reader_ = std::make_shared<detail::Reader<T>>(std::move(reader_));
    return shared;
  }

  /// Calls `f` with the value, on the thread that completes this future, or here if it is ready.
  /// A failure skips `f` and passes to the returned future.
  template <detail::Continues<T> F>
  auto then(F&& f) && {
    return continue_on({}, std::forward<F>(f));
  }

  /// The same, with `f` as a task of `executor`. If that refuses it, the returned future gets
  /// RejectedExecution.
  template <detail::Continues<T> F>
  auto then(ExecutorRef executor, F&& f) && {
    executor.check_not_empty();
    return continue_on(std::move(executor), std::forward<F>(f));
  }

  /// Resumes the coroutine as `then` would call a function.
  auto operator co_await() && { return detail::Awaiter<T>(std::move(reader_)); }

  FILCH_USAGE(then, "write std::move(future).then(f) or .then(executor, f), where f takes the value");
  void share() & = delete;              // Write std::move(future).share().
  void operator co_await() & = delete;  // Write co_await std::move(future).

 private:
  friend struct detail::FutureAccess;
  friend class detail::FutureBase<Future>;

  explicit Future(detail::Reader<T> reader) noexcept : reader_(std::move(reader)) {}
  const detail::Reader<T>& reader() const noexcept { return reader_; }

  template <class F>
  auto continue_on(ExecutorRef executor, F&& f) {
    using Step = detail::Continuation<T, std::decay_t<F>>;
    detail::FutureState& source = reader_.state();
    auto step = detail::make_ref<Step>(std::move(executor), std::forward<F>(f), reader_);
    auto result = detail::FutureAccess::make<typename Step::Result>(step);
    step->follow(source);
    return result;
  }

  detail::Reader<T> reader_;
};

}  // namespace filch
