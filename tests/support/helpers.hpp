// Small tools that most suites need.
#pragma once

#include <doctest/doctest.h>
#include <sys/resource.h>

#include <array>
#include <exception>
#include <filch/errors.hpp>
#include <filch/options.hpp>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace test {

/// The pool sizes at which a behaviour is checked.
inline constexpr std::array thread_counts{1, 2, 8};

/// Waits for a state that no event announces. The watchdog is the time-out.
template <class Predicate>
void spin_until(Predicate done) {
  while (!done()) std::this_thread::yield();
}

/// The text of what `f` throws, or "nothing thrown".
template <class F>
std::string message_of(F f) {
  try {
    f();
  } catch (...) {
    return filch::detail::describe(std::current_exception());
  }
  return "nothing thrown";
}

/// How often the process's threads have gone to sleep.
inline long sleeps() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;
}

/// Records what reaches a pool's `on_error`. Declare it before the pool.
class ErrorLog {
 public:
  filch::ErrorHandler handler() {
    return [this](const std::exception_ptr& error) {
      const std::scoped_lock lock(mutex_);
      messages_.push_back(filch::detail::describe(error));
    };
  }

  std::vector<std::string> messages() {
    const std::scoped_lock lock(mutex_);
    return messages_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

}  // namespace test
