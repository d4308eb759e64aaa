// The right to read a future state's outcome, and the coroutine that waits with it.
#pragma once

#include <coroutine>
#include <filch/detail/job.hpp>

namespace filch::detail {

/// Throws std::future_error.
[[noreturn]] void throw_no_state();

/// There is one for each state. A failure that it has not read when it goes is reported.
template <class T>
class Reader {
 public:
  Reader() noexcept = default;
  explicit Reader(Ref<ValueState<T>> state) noexcept : state_(std::move(state)) {
    if (state_) state_->expect_reader();
  }
  Reader(Reader&&) noexcept = default;
  Reader& operator=(Reader other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Reader() {
    if (state_) state_.leak()->release_reader();
  }

  [[nodiscard]] bool has_state() const noexcept { return static_cast<bool>(state_); }

  [[nodiscard]] ValueState<T>& state() const {
    if (!state_) throw_no_state();
    return *state_;
  }

  /// Gives up the ready state for its value or its failure.
  T take() {
    const Reader last = std::move(*this);
    last.state_->rethrow_once();
    if constexpr (!std::is_void_v<T>) return std::move(last.state_->value());
  }

 private:
  Ref<ValueState<T>> state_;
};

template <class T>
class Awaiter final : Listener {
 public:
  explicit Awaiter(Reader<T> reader) noexcept : reader_(std::move(reader)) {}
  Awaiter(Awaiter&&) noexcept = default;
  // The coroutine may be destroyed while it is suspended.
  ~Awaiter() {
    if (reader_.has_state()) reader_.state().unlisten(*this);
  }

  [[nodiscard]] bool await_ready() const { return reader_.state().is_ready(); }
  bool await_suspend(std::coroutine_handle<> coroutine) {
    coroutine_ = coroutine;
    return reader_.state().listen(*this);
  }
  T await_resume() { return reader_.take(); }

 private:
  Ref<FutureState> on_ready(FutureState& /*source*/, Ref<FutureState> /*held*/,
                            bool /*ends_task*/) noexcept override {
    coroutine_.resume();
    return {};
  }

  Reader<T> reader_;
  std::coroutine_handle<> coroutine_;
};

}  // namespace filch::detail
