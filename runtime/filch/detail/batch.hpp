// The tasks of one `invoke_all` or `invoke_any`, none of which may outlive the call.
#pragma once

#include <filch/future.hpp>
#include <filch/options.hpp>
#include <functional>
#include <iterator>
#include <vector>

namespace filch::detail {

/// A range's element, by reference where that lasts: the call outlives its tasks.
template <class F>
auto borrow(F&& f) {
  if constexpr (!std::is_lvalue_reference_v<F> ||
                !(std::invocable<F> || TakesStopToken<std::remove_reference_t<F>>)) {
    return std::forward<F>(f);
  } else {
    return std::ref(f);
  }
}

template <class R>
using BatchElement = decltype(*std::begin(std::declval<R&>()));

template <class R>
concept RangeOfRunnables = Runnable<std::remove_cvref_t<BatchElement<R>>>;

template <class R>
using BatchResult = ResultOf<BatchElement<R>>;

template <class T>
class Batch {
 public:
  explicit Batch(Duration timeout) : deadline_(deadline_after(timeout)) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { cut_short(); }

  /// Keeps the future that `submit()` returns. Room is made first, so that no task is ever untracked.
  template <class Submit>
  void add(Submit submit) {
    if (futures_.size() == futures_.capacity()) futures_.reserve(2 * futures_.size() + 4);
    futures_.push_back(submit());
  }

  [[nodiscard]] std::size_t size() const noexcept { return futures_.size(); }
  [[nodiscard]] Deadline deadline() const noexcept { return deadline_; }

  /// Returns the futures, all ready. At the deadline it calls `on_timeout` and cancels the rest.
  template <class OnTimeout>
  std::vector<Future<T>> finish(OnTimeout on_timeout) {
    if (deadline_ == never) {
      // All of them before any wait, as a running task may need a later one, or be ended by it.
      for (const Future<T>& future : futures_) FutureAccess::state(future).run_if_queued();
    }
    for (const Future<T>& future : futures_) {
      if (deadline_ == never) {
        future.wait();
      } else if (!FutureAccess::state(future).wait_until(deadline_)) {
        on_timeout();
        cut_short();
      }
    }
    return std::move(futures_);
  }

 private:
  // Last first, or a worker whose task stops would start the next one.
  void cut_short() noexcept {
    for (auto future = futures_.rbegin(); future != futures_.rend(); ++future) future->cancel();
    for (const Future<T>& future : futures_) FutureAccess::state(future).wait_until(never);
  }

  const Deadline deadline_;
  std::vector<Future<T>> futures_;
};

/// A batch in which the first task to succeed cancels the others.
template <class T>
class Race {
 public:
  explicit Race(Duration timeout) : batch_(timeout) {}

  [[nodiscard]] bool is_won() const noexcept { return over_.stop_requested(); }

  [[nodiscard]] Deadline deadline() const noexcept { return batch_.deadline(); }

  /// `submit(options, body)` gives a future.
  template <class Submit, class F>
  void add(Submit submit, F f) {
    batch_.add([&] {
      return submit(
          TaskOptions{.stop = over_.get_token()},
          [this, index = batch_.size(), f = std::move(f)](const std::stop_token& stop) mutable -> T {
            if (is_won()) throw Cancelled();
            if constexpr (std::is_void_v<T>) {
              call(f, stop);
              win(index);
            } else {
              T result = call(f, stop);
              win(index);
              return result;
            }
          });
    });
  }

  T finish() {
    if (batch_.size() == 0) throw std::invalid_argument("filch: invoke_any needs at least one task");
    bool timed_out = false;
    std::vector<Future<T>> futures = batch_.finish([&] { timed_out = over_.request_stop(); });
    // Failures that lose to the call's outcome are read, so that they are not reported.
    std::exception_ptr failure;
    for (std::size_t index = 0; index < futures.size(); ++index) {
      try {
        if (index != winner_) futures[index].get();
      } catch (...) {
        if (!failure || is_cancellation(failure)) failure = std::current_exception();
      }
    }
    if (timed_out || (winner_ == nobody && has_passed(deadline()))) throw TimedOut();
    if (winner_ == nobody) std::rethrow_exception(failure);
    return futures[winner_].get();
  }

 private:
  static constexpr std::size_t nobody = ~std::size_t{0};

  void win(std::size_t index) noexcept {
    if (over_.request_stop()) winner_ = index;
  }

  std::stop_source over_;
  std::size_t winner_ = nobody;
  Batch<T> batch_;  // Last, so that its tasks have exited before the rest is destroyed.
};

}  // namespace filch::detail
