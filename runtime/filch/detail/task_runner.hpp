#pragma once

#include <filch/detail/ledger.hpp>
#include <filch/detail/probe.hpp>
#include <filch/errors.hpp>
#include <filch/options.hpp>
#include <stop_token>
#include <string>

namespace filch::detail {

/// What surrounds the body of a submitted task: hooks, the stop token, the active count and error reports.
class TaskRunner {
 public:
  TaskRunner(std::string name, Hooks hooks, ErrorHandler on_error, const Ledger& ledger)
      : name_(std::move(name)),
        hooks_(std::move(hooks)),
        on_error_(std::move(on_error)),
        probe_(name_, ledger) {}

  /// Calls `body(task, stop_token)` between the hooks, and returns what it threw.
  template <class Subject, class Body>
  std::exception_ptr run(Tally& tally, Subject& task, Body body) noexcept {
    Probe::on_task();
    return probe_.is_on() ? run_observed(tally, task, body) : run_between_hooks(tally, task, body);
  }

  void run_terminated_hook() noexcept {
    if (hooks_.terminated) call_hook(hooks_.terminated);
  }

  /// Hands a failure that nobody else will see to `on_error`.
  [[gnu::noinline]] void report(const std::exception_ptr& error) const noexcept {
    if (!on_error_) return print_error(name_, error);
    try {
      on_error_(error);
    } catch (...) {
      print_error(name_, std::current_exception());
    }
  }

  /// Triggers the token of every running task, and of any that starts later.
  void request_stop() noexcept { stop_.request_stop(); }
  [[nodiscard]] const std::stop_token& stop_token() const noexcept { return stop_token_; }
  [[nodiscard]] bool stop_requested() const noexcept { return stop_.stop_requested(); }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  Probe& probe() noexcept { return probe_; }

 private:
  template <class Subject, class Body>
  [[gnu::noinline]] std::exception_ptr run_observed(Tally& tally, Subject& task, Body body) noexcept {
    probe_.on_take(task);
    const Probe::Run probed(probe_, Probe::Work::task);
    return run_between_hooks(tally, task, body);
  }

  template <class Subject, class Body>
  [[gnu::always_inline]] std::exception_ptr run_between_hooks(Tally& tally, Subject& task,
                                                              Body body) noexcept {
    tally.add(Counter::started);
    if (hooks_.before_task) call_hook(hooks_.before_task);
    std::exception_ptr error = body(task, stop_token_);
    if (hooks_.after_task) call_hook(hooks_.after_task, error);
    tally.add(Counter::stopped);
    return error;
  }

  [[gnu::noinline]] void call_hook(const auto& hook, const auto&... arguments) noexcept {
    try {
      hook(arguments...);
    } catch (...) {
      report(std::current_exception());
    }
  }

  const std::string name_;
  const Hooks hooks_;
  const ErrorHandler on_error_;
  std::stop_source stop_;
  const std::stop_token stop_token_ = stop_.get_token();
  Probe probe_;
};

}  // namespace filch::detail
