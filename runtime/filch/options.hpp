// What the options of all three pools are made of.
#pragma once

#include <exception>
#include <filch/count.hpp>
#include <filch/duration.hpp>
#include <filch/thread.hpp>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

namespace filch {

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
[[noreturn, gnu::cold]] void refuse_option(std::string_view option, std::string_view value,
                                           std::string_view rule);

}  // namespace detail
}  // namespace filch
