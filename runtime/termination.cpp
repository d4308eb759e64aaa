// How a pool goes idle, shuts down and ends.
#include <filch/detail/pool_core.hpp>

namespace filch::detail {

[[gnu::noinline]] void PoolCore::settle_watched() noexcept {
  if (life_.has_waiters() && is_idle()) life_.signal();
  if (is_running()) return;
  if (!threads_.is_closed()) {
    if (!is_drained()) return;
    if (threads_.close()) dismiss_workers();
  }
  if (threads_.claim_end()) terminate();
}

void PoolCore::terminate() noexcept {
  const Ref<PoolCore> alive(this);
  {
    const Context context(*this);
    // Only stale tasks are left, and each holds a reference to this pool.
    for (bool drained = false; !drained;) {
      try {
        std::vector<Task> stale;
        drain(stale);
        drained = true;
      } catch (const std::bad_alloc&) {
        yield_cpu();
      }
    }
    runner_.run_terminated_hook();
  }
  SharedBlocks::clear();
  life_.advance(RunState::terminated);
  life_.signal();
}

void PoolCore::shutdown() {
  check_not_inherited();
  if (traits_.everlasting) return;
  if (life_.advance(RunState::draining)) on_shutdown();
  settle();
}

std::vector<Task> PoolCore::shutdown_now() {
  check_not_inherited();
  std::vector<Task> tasks;
  if (traits_.everlasting) return tasks;
  const Hold hold(*this);
  if (life_.advance(RunState::stopping)) on_shutdown();
  const auto hand_back = [&] {
    std::erase_if(tasks, [&](Task& task) { return !leave(task, Counter::cancelled); });
    // Only now, or a worker whose task stops would start the next one.
    runner_.request_stop();
  };
  try {
    drain(tasks);
  } catch (...) {
    // The tasks taken so far can still be handed back; the others stay queued, and run.
    if (tasks.empty()) {
      hand_back();
      throw;
    }
  }
  hand_back();
  return tasks;
}

void PoolCore::check_may_wait() const {
  check_not_inherited();
  if (is_own_thread()) refuse_use("its own task would wait for itself");
}

void PoolCore::wait_idle() {
  check_may_wait();
  life_.await([&] { return is_idle(); }, never);
}

bool PoolCore::await_termination(Deadline deadline) {
  check_may_wait();
  if (traits_.everlasting) {
    life_.await([&] { return is_idle(); }, deadline);
    return false;
  }
  return life_.await([&] { return state() == RunState::terminated; }, deadline);
}

void PoolCore::close() noexcept {
  // Its locks may be held by threads that this process does not have, so an inherited pool is left as it is.
  if (is_inherited()) return retain();
  if (life_.advance(RunState::draining)) on_shutdown();
  on_close();
  settle();
  if (is_own_thread()) return threads_.let_go();
  life_.await([&] { return state() == RunState::terminated; }, never);
  threads_.join();
}

}  // namespace filch::detail
