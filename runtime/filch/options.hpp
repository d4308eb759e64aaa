// What the options of all three pools are made of.
#pragma once

#include <concepts>
#include <cstdint>
#include <exception>
#include <filch/duration.hpp>
#include <filch/thread.hpp>
#include <functional>
#include <limits>
#include <stop_token>
#include <string>
#include <utility>

namespace filch {

/// A count of any integer type. It keeps its sign, so that a pool can refuse -1 by name.
class Count {
 public:
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr Count(T value) : value_(std::cmp_less(+value, most) ? static_cast<std::int64_t>(value) : most) {}

  /// A default, which the pool may adjust to fit the other options.
  static constexpr Count by_default(std::int64_t value) {
    Count count(value);
    count.is_default_ = true;
    return count;
  }

  constexpr operator std::int64_t() const { return value_; }
  [[nodiscard]] constexpr bool is_default() const { return is_default_; }

  /// The value. Outside [low, high], throws std::invalid_argument that names `option` and the value.
  std::int64_t checked(const char* option, std::int64_t low, std::int64_t high = most) const;

 private:
  static constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::int64_t value_;
  bool is_default_ = false;
};

/// Calls around every submitted task, on the thread that runs it. What they throw goes to `on_error`.
struct Hooks {
  std::function<void()> before_task = {};
  /// Gets the task's exception, or null.
  std::function<void(std::exception_ptr)> after_task = {};
  /// Runs once, before `await_termination` returns true.
  std::function<void()> terminated = {};
};

/// Gets every failure that no future's reader sees. If empty, each is one line on stderr.
using ErrorHandler = std::function<void(std::exception_ptr)>;

/// Options of one `submit` or `execute`.
struct TaskOptions {
  /// Higher runs first. Anything but 0 needs a priority queue.
  int priority = 0;
  /// A stop request on this token cancels the task.
  std::stop_token stop = {};
};

namespace detail {

/// Throws std::invalid_argument: "filch: <option> = <value>: <rule>".
[[noreturn]] void refuse_option(const std::string& option, const std::string& value, const std::string& rule);

}  // namespace detail
}  // namespace filch
