// Future states that hold a value, and those that compute it from a callable.
#pragma once

#include <filch/detail/future_state.hpp>
#include <filch/task.hpp>
#include <optional>
#include <type_traits>
#include <utility>

namespace filch::detail {

/// What a `void` result is stored as.
struct Nothing {};

template <class T>
class ValueState : public FutureState {
 public:
  /// Stores what `produce()` returns. The caller must have the claim.
  template <class Produce>
  void set_value_from(Produce&& produce) {
    if constexpr (std::is_void_v<T>) {
      produce();
    } else {
      value_.emplace(produce());
    }
  }

  /// The value of a ready state that has no error.
  auto& value() { return *value_; }

 private:
  void discard_value() noexcept final {
    if constexpr (!std::is_void_v<T>) value_.reset();
  }

  [[no_unique_address]] std::conditional_t<std::is_void_v<T>, Nothing, std::optional<T>> value_;
};

/// The state of a submitted task. Only a callable that takes a stop token pays for a stop source.
template <class F, class Base = ValueState<ResultOf<F>>>
class Job : public Base {
 public:
  template <class G, class... Args>
  explicit Job(std::in_place_t /*tag*/, G&& f, Args&&... base_args)
      : Base(std::forward<Args>(base_args)...), f_(std::forward<G>(f)) {}
  ~Job() override {
    if (!this->is_claimed()) f_.~F();
  }

 protected:
  void invoke(const std::stop_token& pool_stop) override {
    if constexpr (TakesStopToken<F>) {
      const std::stop_callback link(pool_stop, [this] { stop_.request_stop(); });
      this->set_value_from([&] { return f_(stop_.get_token()); });
    } else {
      this->set_value_from([&] { return f_(); });
    }
  }

  void discard() noexcept override { f_.~F(); }

 private:
  void request_stop() noexcept override {
    if constexpr (TakesStopToken<F>) stop_.request_stop();
  }

  [[no_unique_address]] std::conditional_t<TakesStopToken<F>, std::stop_source, Nothing> stop_;
  union {
    F f_;  // Alive until whoever has the claim discards it.
  };
};

/// A job from `submit`. Whichever of its worker and its reader is last frees it.
template <class F>
class SubmittedJob final : public Job<F>, public InBlock<SubmittedJob<F>> {
 public:
  using Job<F>::Job;
};

/// A job that a stop request on the submitter's token cancels.
template <class F>
class StoppableJob final : public Job<F> {
 public:
  template <class G>
  StoppableJob(G&& f, const std::stop_token& stop) : Job<F>(std::in_place, std::forward<G>(f)), token_(stop) {
    link_.emplace(stop, Cancel{this});
  }

 private:
  [[nodiscard]] bool is_stop_coming() const noexcept override { return token_.stop_requested(); }

  struct Cancel {
    FutureState* state;
    // The destructor waits for this call, so the memory is there even when the last reference is not.
    void operator()() const noexcept {
      if (state->try_retain()) Ref<FutureState>::adopt(state)->cancel();
    }
  };
  const std::stop_token token_;
  std::optional<std::stop_callback<Cancel>> link_;
};

}  // namespace filch::detail
