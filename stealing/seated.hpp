#pragma once

#include <filch/detail/worker.hpp>

#include "errand.hpp"

namespace filch::detail {

/// While one is alive, thieves run the worker's new forks in the floating-point mode that it has now.
class Worker::ModeChange {
 public:
  explicit ModeChange(Worker& worker) noexcept
      : worker_(worker), outer_mode_(std::exchange(worker.float_mode_, FloatMode::current())) {
    errand_.float_mode = worker.float_mode_;
    worker.begin_part(errand_);
  }
  ModeChange(const ModeChange&) = delete;
  ModeChange& operator=(const ModeChange&) = delete;
  ~ModeChange() {
    worker_.end(errand_);
    worker_.float_mode_ = outer_mode_;
  }

 private:
  Worker& worker_;
  FloatMode outer_mode_;
  Errand errand_;
};

/// Calls `f` as one of the current pool's threads, so that an outside caller starts on its own tasks at once.
template <class F>
void run_seated(const F& f) {
  if (current_worker == nullptr) {
    const Seat seat(common_core());
    f();
  } else if (current_worker->float_mode() != FloatMode::current()) [[unlikely]] {
    const Worker::ModeChange change(*current_worker);
    f();
  } else {
    f();
  }
}

}  // namespace filch::detail
