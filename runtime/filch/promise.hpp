#pragma once

#include <filch/future.hpp>

namespace filch {

/// Completes a Future from code that is not a task. Destroyed unfulfilled, it gives the future Cancelled.
template <class T>
class Promise {
 public:
  Promise()
      : state_(detail::make_ref<detail::ValueState<T>>()), future_(detail::FutureAccess::make<T>(state_)) {}
  Promise(Promise&&) noexcept = default;
  Promise& operator=(Promise other) noexcept {
    std::swap(state_, other.state_);
    std::swap(future_, other.future_);
    return *this;
  }
  ~Promise() {
    if (state_) state_->drop(nullptr);
  }

  /// The future. A second call throws std::future_error.
  [[nodiscard]] Future<T> get_future() {
    if (!state_) detail::throw_no_state();
    if (!future_.valid()) throw std::future_error(std::future_errc::future_already_retrieved);
    return std::move(future_);
  }

  /// Makes the future ready. False if it was cancelled first; a second outcome throws std::future_error.
  /// If constructing the value throws, the future gets that exception.
  template <class U = T>
    requires std::constructible_from<T, U>
  bool set_value(U&& value) {
    return fulfil([&]() -> U&& { return std::forward<U>(value); });
  }
  bool set_value()
    requires std::is_void_v<T>
  {
    return fulfil([] {});
  }

  /// The same, with a failure.
  bool set_exception(std::exception_ptr error) {
    if (!error) throw std::invalid_argument("filch: set_exception needs an exception, not null");
    const auto state = claim();
    if (!state) return false;
    state->set_error(std::exchange(error, nullptr));
    state->publish();
    return true;
  }

 private:
  /// Returns a reference of its own, because the reader may destroy the promise once the future is ready.
  detail::Ref<detail::ValueState<T>> claim() {
    if (!state_) detail::throw_no_state();
    if (state_->claim()) return state_;
    if (state_->was_cancelled()) return {};
    throw std::future_error(std::future_errc::promise_already_satisfied);
  }

  template <class Produce>
  bool fulfil(Produce produce) {
    const auto state = claim();
    if (!state) return false;
    try {
      state->set_value_from(produce);
    } catch (...) {
      state->set_error(std::current_exception());
    }
    state->publish();
    return true;
  }

  detail::Ref<detail::ValueState<T>> state_;
  Future<T> future_;
};

}  // namespace filch
