// Futures that wait for several others.
#pragma once

#include <cstddef>
#include <filch/detail/gathering.hpp>
#include <filch/detail/usage.hpp>
#include <filch/future.hpp>
#include <vector>

namespace filch {

/// What `when_any` gives.
template <class T>
struct WhenAny {
  std::vector<Future<T>> futures;
  std::size_t index;  ///< Of the first one that was ready.
};

namespace detail {

template <class R>
using ValueOfFutures = typename std::remove_cvref_t<decltype(*std::begin(std::declval<R&>()))>::value_type;

template <class R>
concept RangeOfFutures = requires(R& range) {
  { *std::begin(range) } -> std::convertible_to<Future<ValueOfFutures<R>>&>;
};

template <class T, class Result>
class GatheringOf final : public ValueState<Result> {
 public:
  static constexpr bool needs_all = !std::is_same_v<Result, WhenAny<T>>;

  /// Takes the futures only once nothing can throw any more.
  template <class R>
  explicit GatheringOf(R& futures) : gathering_(*this, states_of(futures), needs_all) {
    futures_.reserve(gathering_.size());
    for (Future<T>& future : futures) futures_.push_back(std::move(future));
  }

  template <class R>
  static Future<Result> start(R& futures) {
    const auto state = make_ref<GatheringOf>(futures);
    Future<Result> result = FutureAccess::make<Result>(state);
    state->gathering_.start();
    return result;
  }

 private:
  template <class R>
  static std::vector<FutureState*> states_of(R& futures) {
    std::vector<FutureState*> states;
    for (const Future<T>& future : futures) states.push_back(&FutureAccess::state(future));
    return states;
  }

  void invoke(const std::stop_token& /*pool_stop*/) override {
    this->set_value_from([&] {
      if constexpr (needs_all) {
        return std::move(futures_);
      } else {
        return Result{std::move(futures_), gathering_.first_ready()};
      }
    });
  }
  void discard() noexcept override {
    gathering_.stop();
    futures_.clear();
  }
  void trace(Waiter& waiter) override { gathering_.trace(waiter); }

  Gathering gathering_;
  std::vector<Future<T>> futures_;
};

}  // namespace detail

/// Takes the futures out of a range, and gives them back once all are ready, each with its own outcome.
template <detail::RangeOfFutures R, class T = detail::ValueOfFutures<R>>
[[nodiscard]] Future<std::vector<Future<T>>> when_all(R&& futures) {
  return detail::GatheringOf<T, std::vector<Future<T>>>::start(futures);
}

/// Takes the futures out of a range, and gives them back once one is ready. An empty range is refused.
template <detail::RangeOfFutures R, class T = detail::ValueOfFutures<R>>
[[nodiscard]] Future<WhenAny<T>> when_any(R&& futures) {
  return detail::GatheringOf<T, WhenAny<T>>::start(futures);
}

FILCH_USAGE(when_all, "takes one range of Futures, which it moves from");
FILCH_USAGE(when_any, "takes one range of Futures, which it moves from");

}  // namespace filch
