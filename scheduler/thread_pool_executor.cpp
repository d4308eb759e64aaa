#include <filch/thread_pool_executor.hpp>

#include "thread_pool_core.hpp"

namespace filch {

using detail::Settings;

ThreadPoolExecutor::ThreadPoolExecutor(ThreadPoolOptions options)
    : ExecutorFront(new detail::ThreadPoolCore(std::move(options))) {}

detail::ThreadPoolCore& ThreadPoolExecutor::pool() const {
  core().check_not_inherited();
  return static_cast<detail::ThreadPoolCore&>(core());
}

bool ThreadPoolExecutor::try_post(Task (*make)(void*), void* maker) {
  return pool().try_execute(make, maker);
}

std::size_t ThreadPoolExecutor::prestart_core_threads() { return pool().prestart_core_threads(); }

ThreadPoolOptions ThreadPoolExecutor::options() const { return pool().options(); }

void ThreadPoolExecutor::resize(Count core_threads, Count max_threads) {
  pool().change([&](Settings& settings) {
    settings.core_threads = +core_threads;
    settings.max_threads = +max_threads;
  });
}

void ThreadPoolExecutor::set_keep_alive(Duration keep_alive) {
  pool().change([&](Settings& settings) { settings.keep_alive = keep_alive; });
}

void ThreadPoolExecutor::set_core_threads_time_out(bool time_out) {
  pool().change([&](Settings& settings) { settings.core_threads_time_out = time_out; });
}

void ThreadPoolExecutor::set_queue_capacity(Count capacity) {
  pool().change([&](Settings& settings) {
    if (settings.queue.kind() == WorkQueue::Kind::handoff) {
      detail::refuse_option("queue capacity", std::to_string(capacity), "a handoff queue has none");
    }
    settings.queue = settings.queue.with_capacity(capacity);
  });
}

void ThreadPoolExecutor::set_rejection(Rejection rejection) {
  pool().change([&](Settings& settings) { settings.rejection = rejection; });
}

ThreadPoolOptions presets::fixed(Count threads) {
  return {.name = "fixed", .core_threads = threads, .max_threads = threads, .rejection = Rejection::block()};
}

ThreadPoolOptions presets::single() {
  ThreadPoolOptions options = fixed(1);
  options.name = "single";
  options.serial = true;
  return options;
}

ThreadPoolOptions presets::cached() {
  return {.name = "cached",
          .core_threads = 0,
          .max_threads = 512,
          .queue = WorkQueue::handoff(),
          .rejection = Rejection::block()};
}

}  // namespace filch
