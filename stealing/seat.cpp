#include <filch/detail/worker.hpp>

#include "fork_join_core.hpp"

namespace filch::detail {

// A thread that comes back to a pool through another one goes on with the worker that it has there.
Seat::Seat(ForkJoinCore& pool, Purpose purpose)
    : Seat(pool, purpose, dynamic_cast<const Seat*>(Context::in(&pool))) {}

Seat::Seat(ForkJoinCore& pool, Purpose purpose, const Seat* outer)
    : Context(pool, outer != nullptr ? outer->tally() : nullptr),
      worker_(outer != nullptr ? outer->worker_ : nullptr) {
  pool.check_not_inherited();
  if (outer == nullptr) {
    if (purpose == Purpose::work) pool.places().prefetch();
    worker_ = &pool.roster().lease(pool, true);
    has_lease_ = true;
    worker_->prefetch();
    prefetch_for_write(worker_->top());
    worker_->float_mode_ = FloatMode::current();
    // Relaxed, and only if it differs, as thieves read the line: the push of a cell publishes it.
    if (worker_->caller_mode_.load(std::memory_order_relaxed) != worker_->float_mode_) {
      worker_->caller_mode_.store(worker_->float_mode_, std::memory_order_relaxed);
    }
  }
  const bool was_working = outer != nullptr && outer->is_working_;
  is_working_ = was_working || purpose == Purpose::work;
  took_place_ = is_working_ && !was_working;
  if (took_place_) pool.places().enter();
  current_worker = worker_;
}

Seat::Seat(Worker& worker, Tally& tally) noexcept
    : Context(worker.pool(), &tally), worker_(&worker), has_lease_(true) {
  worker.float_mode_ = worker.pool().float_mode();
  worker.float_mode_.apply();
  worker.caller_mode_.store(worker.float_mode_);
  current_worker = worker_;
}

Seat::~Seat() {
  current_worker = previous_;
  ForkJoinCore& pool = worker_->pool();
  if (has_lease_) Roster::give_back(*worker_);
  if (took_place_) pool.places().leave();
  // A push may have tried in vain to start a worker, which had a place meanwhile.
  if ((took_place_ || !is_working_) && pool.is_watched()) pool.settle();
}

void Seat::on_block() noexcept {
  if (!is_working_ || worker_->blocked_depth_++ != 0) return;
  if (worker_->offer().may_hide()) worker_->share();
  worker_->pool().places().block();
}

void Seat::on_resume() noexcept {
  if (is_working_ && --worker_->blocked_depth_ == 0) worker_->pool().places().resume();
}

}  // namespace filch::detail
