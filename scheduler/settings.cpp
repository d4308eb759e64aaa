#include "settings.hpp"

#include <algorithm>

namespace filch::detail {
namespace {

using namespace std::chrono_literals;

void check_threads(const Settings& settings) {
  const std::int64_t core = settings.core_threads.checked("core_threads", 0);
  const std::int64_t max = settings.max_threads.checked("max_threads", 1);
  if (max < core) {
    refuse_option("max_threads", std::to_string(max),
                  "must be at least core_threads = " + std::to_string(core));
  }
  const std::chrono::nanoseconds keep_alive = settings.keep_alive.get("keep_alive");
  if (keep_alive < 0ns)
    refuse_option("keep_alive", std::to_string(keep_alive.count()) + "ns", "must not be negative");
  if (keep_alive == 0ns && settings.core_threads_time_out) {
    refuse_option("keep_alive", "0ns", "must be positive when core_threads_time_out is set");
  }
}

void check_queue(const WorkQueue& queue, const Rejection& rejection) {
  if (queue.factory() != nullptr && !*queue.factory())
    refuse_option("queue", "custom(empty)", "needs a factory");
  if (queue.kind() != WorkQueue::Kind::handoff) {
    Count(queue.capacity()).checked("queue capacity", 1);
  } else if (rejection.kind() == Rejection::Kind::discard_oldest) {
    refuse_option("rejection", "discard_oldest", "a handoff queue holds nothing to discard");
  }
}

void check_rejection(const Rejection& rejection) {
  static_cast<void>(rejection.timeout().get("rejection timeout"));
  if (rejection.handler() != nullptr && !*rejection.handler()) {
    refuse_option("rejection", "custom(empty)", "needs a handler");
  }
}

void check_order(const Settings& settings) {
  const auto refuse = [](const char* option, const std::string& value) {
    refuse_option(option, value, "would break the order of a serial pool");
  };
  if (settings.core_threads > 1) refuse("core_threads", std::to_string(settings.core_threads));
  if (settings.max_threads > 1) refuse("max_threads", std::to_string(settings.max_threads));
  if (settings.queue.kind() == WorkQueue::Kind::priority) refuse("queue", "priority");
  if (settings.queue.kind() == WorkQueue::Kind::unordered) refuse("queue", "unordered");
  if (settings.queue.kind() == WorkQueue::Kind::custom) refuse("queue", "custom");
  if (settings.rejection.kind() == Rejection::Kind::caller_runs) refuse("rejection", "caller_runs");
}

}  // namespace

Settings Settings::of(const ThreadPoolOptions& options) {
  std::int64_t core = options.core_threads;
  if (options.core_threads.is_default()) {
    if (options.serial) core = 1;
    if (!options.max_threads.is_default()) core = std::clamp<std::int64_t>(options.max_threads, 0, core);
  }
  const std::int64_t max =
      options.max_threads.is_default() ? std::max<std::int64_t>(core, 1) : +options.max_threads;
  Settings settings{core,
                    max,
                    options.keep_alive,
                    options.core_threads_time_out,
                    options.queue,
                    options.growth,
                    options.serial,
                    options.rejection};
  settings.check();
  return settings;
}

void Settings::check() const {
  check_threads(*this);
  check_queue(queue, rejection);
  check_rejection(rejection);
  if (serial) check_order(*this);
}

Limits Settings::limits() const {
  return {.core = core_threads,
          .max = max_threads,
          .capacity = queue.capacity(),
          .keep_alive = keep_alive,
          .core_times_out = core_threads_time_out,
          .threads_first = growth == Growth::threads_first};
}

void Settings::copy_to(ThreadPoolOptions& options) const {
  options.core_threads = core_threads;
  options.max_threads = max_threads;
  options.keep_alive = keep_alive;
  options.core_threads_time_out = core_threads_time_out;
  options.queue = queue;
  options.rejection = rejection;
}

}  // namespace filch::detail
