#include <filch/detail/outcome.hpp>

#include <filch/errors.hpp>
#include <utility>

namespace filch::detail {

[[gnu::noinline]] void Outcome::fail(std::exception_ptr error) noexcept {
  const bool is_real = error && !is_cancellation(error);
  std::stop_source stop(std::nostopstate);
  {
    const Lock lock(mutex_);
    // After a stop, Cancelled is what a task is expected to throw, and adds nothing.
    if (is_real ? !has_real_failure_ : !is_stopped()) std::swap(error_, error);
    has_real_failure_ = has_real_failure_ || is_real;
    is_stopped_.store(true);
    stop = stop_;
  }
  stop.request_stop();
}

std::stop_token Outcome::stop_token() {
  const Lock lock(mutex_);
  if (!stop_.stop_possible()) {
    stop_ = std::stop_source();
    if (is_stopped()) stop_.request_stop();
  }
  return stop_.get_token();
}

std::exception_ptr Outcome::take_failure() noexcept {
  const Lock lock(mutex_);
  is_stopped_.store(false);
  has_real_failure_ = false;
  stop_ = std::stop_source(std::nostopstate);
  return std::exchange(error_, nullptr);
}

void Outcome::throw_failure() {
  if (std::exception_ptr error = take_failure()) std::rethrow_exception(std::move(error));
  throw Cancelled();
}

}  // namespace filch::detail
