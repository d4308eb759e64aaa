#include <filch/errors.hpp>

#include <algorithm>
#include <cstdio>

namespace filch {
namespace {

std::string pool_label(const std::string& pool) { return pool.empty() ? "the pool" : "pool '" + pool + "'"; }

const char* explain(RejectReason reason) {
  if (reason == RejectReason::saturated) return " is full";
  return reason == RejectReason::shut_down ? " is shut down" : " cannot start a thread";
}

}  // namespace

RejectedExecution::RejectedExecution(RejectReason reason, const std::string& pool, const std::string& cause)
    : std::runtime_error("filch: task rejected: " + pool_label(pool) + explain(reason) +
                         (cause.empty() ? "" : ": " + cause)),
      reason_(reason) {}

const char* Cancelled::what() const noexcept { return "filch: cancelled"; }
const char* TimedOut::what() const noexcept { return "filch: timed out"; }

bool detail::is_cancellation(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    return true;
  } catch (...) {
    return false;
  }
}

std::string detail::describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

void detail::print_error(const std::string& pool, const std::exception_ptr& error) noexcept {
  try {
    std::string line = (pool.empty() ? "" : " in " + pool_label(pool)) + ": " + describe(error);
    std::ranges::replace(line, '\n', ' ');
    std::fprintf(stderr, "filch: unhandled failure%s\n", line.c_str());
  } catch (...) {
    std::fputs("filch: unhandled failure, and no memory to describe it\n", stderr);
  }
}

}  // namespace filch
