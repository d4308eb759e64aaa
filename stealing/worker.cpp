#include <filch/detail/worker.hpp>

#include <algorithm>
#include <exception>
#include <filch/detail/unwinding.hpp>

#include "completion.hpp"
#include "errand.hpp"
#include "fork_join_core.hpp"

namespace filch::detail {

constinit thread_local Worker* current_worker = nullptr;

/// A stretch of running one scope's tasks. Those that finish become credit, which is settled once, at the
/// end.
class Worker::Shift {
 public:
  Shift(Worker& worker, Scope& scope) noexcept
      : worker_(worker),
        outer_scope_(std::exchange(worker.scope_, &scope)),
        outer_credit_(std::exchange(worker.credit_, 0)) {}
  Shift(const Shift&) = delete;
  Shift& operator=(const Shift&) = delete;
  ~Shift() {
    Scope* scope = std::exchange(worker_.scope_, outer_scope_);
    const std::uint64_t credit = std::exchange(worker_.credit_, outer_credit_);
    if (credit != 0) scope->finish(credit);
  }

 private:
  Worker& worker_;
  Scope* outer_scope_;
  std::uint64_t outer_credit_;
};

void Worker::on_offer() noexcept { pool_.places().notify(); }

void Worker::finish_fork(Cell& cell) {
  if (watcher() != nullptr ? watcher()->on_fork(cell) : finish_push()) return;
  Scope* scope = cell.scope();
  cell.ops().drop(cell);
  if (scope != nullptr) scope->finish(1);
  throw std::bad_alloc();
}

[[gnu::always_inline]] inline void Worker::run_task(Cell& cell, Scope& scope) noexcept {
  if (scope.outcome().is_stopped()) [[unlikely]] {
    cell.ops().drop(cell);
  } else {
    try {
      cell.ops().run(cell, &scope);
    } catch (...) {
      scope.outcome().fail(std::current_exception());
    }
  }
  ++credit_;
}

void Worker::run_haul(Haul haul, Worker& victim) noexcept {
  Scope& scope = *haul.scope;
  Cell* source = haul.cells;
  for (; source->next() != nullptr; source = source->next()) {
    if (!make_room()) {
      run_task(*source, scope);
      continue;
    }
    Cell* cell = top();
    source->ops().move(*source, cell);
    cell->open(source->ops(), scope);
    if (!push(cell)) static_cast<void>(finish_push());
  }
  if (source != haul.cells) {
    if (&victim != this) share();
    scope.wake_waiters();
  }
  Cell last;
  source->ops().move(*source, &last);
  last.open(source->ops(), scope);
  &victim == this ? release(haul) : victim.release_stolen(haul);
  run_task(last, scope);
}

[[gnu::always_inline]] inline void Worker::run_newest(Scope& scope, std::size_t budget) noexcept {
  while (std::uint64_t left = std::min<std::uint64_t>(budget, scope.pending() - credit_)) {
    budget -= left;
    for (Cell* cell = nullptr; left != 0 && (cell = pop_of(scope)) != nullptr; --left) run_task(*cell, scope);
    if (left == 0) [[likely]] {
      continue;
    }
    if (!run_claimed_newest(scope)) return;
    budget += left - 1;
  }
}

[[gnu::noinline]] bool Worker::run_claimed_newest(Scope& scope) noexcept {
  const Haul haul = claim_newest(&scope);
  if (haul) run_haul(haul, *this);
  return static_cast<bool>(haul);
}

void Worker::drain(Scope& scope) noexcept {
  const Shift shift(*this, scope);
  run_newest(scope, SIZE_MAX);
}

void Worker::adopt_and_run(Haul haul, Worker& victim) noexcept {
  const Shift shift(*this, *haul.scope);
  run_haul(haul, victim);
}

void Worker::run(Haul haul, Worker& victim, Errand& errand, std::size_t budget) noexcept {
  // Relaxed: the victim stored it before it pushed the cell.
  if (!errand.float_mode) errand.float_mode = victim.caller_mode_.load(std::memory_order_relaxed);
  if (haul.scope != nullptr) errand.float_mode = haul.scope->float_mode();
  const FloatMode outer_mode = std::exchange(float_mode_, *errand.float_mode);
  const FloatMode actual_mode = FloatMode::current();
  if (float_mode_ != actual_mode) float_mode_.apply();
  const FreshStart fresh_start;
  errand.frames = os::stack_below(__builtin_frame_address(0));
  ++errand_depth_;

  if (haul.scope != nullptr) {
    const Shift shift(*this, *haul.scope);
    begin(errand);
    run_haul(haul, victim);
    run_newest(*haul.scope, budget);
    end(errand);
  } else {
    Cell& cell = *haul.cells;
    bool has_failed = false;
    begin(errand);
    try {
      cell.ops().run(cell, nullptr);
    } catch (...) {
      cell.emplace<std::exception_ptr>(std::current_exception());
      has_failed = true;
    }
    end(errand);
    Completion(cell).finish(has_failed);
  }

  --errand_depth_;
  if (std::exchange(float_mode_, outer_mode) != actual_mode) actual_mode.apply();
}

}  // namespace filch::detail
