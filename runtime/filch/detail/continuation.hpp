// The state behind `then`.
#pragma once

#include <concepts>
#include <filch/detail/mutex.hpp>
#include <filch/detail/reader.hpp>
#include <filch/executor.hpp>

namespace filch::detail {

template <class F, class T>
concept Continues =
    (std::is_void_v<T> && std::invocable<std::decay_t<F>&>) || std::invocable<std::decay_t<F>&, T>;

/// The part of a continuation that does not depend on its types: it starts `next` when the source is ready.
class Link final : Listener {
 public:
  /// With an empty `executor`, `next` runs on whichever thread makes the source ready.
  Link(FutureState& next, ExecutorRef executor);
  ~Link();

  /// Starts listening.
  void follow(FutureState& source) noexcept;
  /// `next` no longer needs the source.
  void cut() noexcept;
  void trace(Waiter& waiter);

 private:
  class Waiters;

  Ref<FutureState> on_ready(FutureState& source, Ref<FutureState> held, bool ends_task) noexcept override;

  FutureState& next_;
  ExecutorRef executor_;
  const Ref<Waiters> waiters_;  // Null without an executor.
  Mutex mutex_;
  FutureState* source_ FILCH_GUARDED_BY(mutex_) = nullptr;  // Kept alive by the continuation's Reader.
};

template <class T, class F>
decltype(auto) continue_with(F& f, Reader<T>& input) {
  if constexpr (std::is_void_v<T>) {
    return f();
  } else {
    return f(std::move(input.state().value()));
  }
}

template <class T, class F>
using ContinuedResult =
    std::remove_cvref_t<decltype(continue_with(std::declval<F&>(), std::declval<Reader<T>&>()))>;

template <class T, class F>
class Continuation final : public ValueState<ContinuedResult<T, F>>, public InBlock<Continuation<T, F>> {
 public:
  using Result = ContinuedResult<T, F>;

  /// Takes `input` only once nothing can throw any more.
  template <class G>
  Continuation(ExecutorRef executor, G&& f, Reader<T>& input)
      : link_(*this, std::move(executor)), f_(std::forward<G>(f)), input_(std::move(input)) {}
  ~Continuation() override {}

  void follow(FutureState& source) noexcept { link_.follow(source); }

 private:
  void invoke(const std::stop_token& /*pool_stop*/) override {
    this->set_value_from([&] { return continue_with(f_, input_); });
  }
  void discard() noexcept override {
    link_.cut();
    f_.~F();
    input_ = {};
  }
  void trace(Waiter& waiter) override { link_.trace(waiter); }

  Link link_;
  union {
    F f_;
  };
  Reader<T> input_;
};

}  // namespace filch::detail
