#include <filch/detail/waiting.hpp>

#include <optional>
#include <stdexcept>

#include "completion.hpp"
#include "fork_join_core.hpp"
#include "thief.hpp"

namespace filch::detail {
namespace {

/// A waiter that sleeps hands its place on, so waking again costs more than an idle worker's does.
constexpr std::chrono::microseconds waiter_patience{50};

/// Beyond this many stolen tasks on one stack, a waiter leaves helping to the spares.
constexpr std::size_t deepest_errand = 512;

/// Runs work that `awaited` waits for until `is_done()`; false if it found none for a while.
template <class IsDone>
bool help(Worker& worker, const void* awaited, Worker* lead, IsDone is_done) noexcept {
  const bool may_help = worker.errand_depth() < deepest_errand;
  while (!is_done()) {
    Thief thief(worker, awaited, lead);
    for (Spin spin(waiter_patience); !may_help || !thief.try_steal(spin.elapsed());) {
      if (!spin.again()) return false;
      if (is_done()) return true;
    }
    thief.run(SIZE_MAX);
  }
  return true;
}

/// The calling thread's hold on a joined cell: it has claimed the closure, or the thief is done with it.
class Joining {
 public:
  Joining(Worker& worker, Cell& cell) noexcept : worker_(worker), cell_(cell), owner_(owner_of(cell)) {
    is_claimed_ = &owner_ == &worker ? worker.claim(cell) : claim_foreign();
    if (!is_claimed_) await_thief();
  }
  Joining(const Joining&) = delete;
  Joining& operator=(const Joining&) = delete;
  ~Joining() { &owner_ == &worker_ ? worker_.release({&cell_}) : owner_.release_stolen({&cell_}); }

  static Worker& owner_of(const Cell& cell) noexcept { return static_cast<Worker&>(Deque::of(cell)); }

  void join(void* result) {
    if (is_claimed_) return cell_.ops().run(cell_, result);
    if (Completion(cell_).has_failed()) std::rethrow_exception(cell_.take<std::exception_ptr>());
    cell_.ops().move(cell_, result);
  }

  void abandon() noexcept {
    if (is_claimed_) return cell_.ops().drop(cell_);
    if (Completion(cell_).has_failed()) return drop_from<std::exception_ptr>(cell_);
    cell_.ops().move(cell_, nullptr);
  }

 private:
  // The handle of a fork was passed to another thread, or its outside caller now has another worker.
  [[gnu::noinline]] bool claim_foreign() noexcept {
    Worker* const owners[] = {&owner_};
    const Roster::Exposure exposure(owners);
    return owner_.claim_exposed(cell_);
  }

  [[gnu::noinline]] void await_thief() noexcept {
    Completion completion(cell_);
    if (help(worker_, &cell_, static_cast<Worker*>(completion.thief()), [&] { return completion.is_done(); }))
      return;
    const BlockedRegion blocked;
    completion.sleep_until_done();
  }

  Worker& worker_;
  Cell& cell_;
  Worker& owner_;
  bool is_claimed_;
};

bool is_seated_in(const ForkJoinCore& pool) noexcept {
  return current_worker != nullptr && &current_worker->pool() == &pool;
}

/// Calls `wait` with a seat in `pool`. A wait cannot give up, as tasks may refer to the waiter's stack.
template <class Wait>
[[gnu::noinline]] void wait_as_guest(ForkJoinCore& pool, Wait wait) {
  const Ref<ForkJoinCore> alive(&pool);
  std::optional<Seat> seat;
  while (!seat) {
    try {
      seat.emplace(pool);
    } catch (const std::bad_alloc&) {
      yield_cpu();
    }
  }
  wait();
}

/// The last resort before sleeping: looks for the scope's own tasks everywhere, and runs some if there are
/// any.
bool run_buried_tasks(Worker& worker, Scope& scope) noexcept {
  Haul haul;
  Worker* victim = nullptr;
  worker.pool().roster().visit_exposed([&](Worker& candidate) {
    victim = &candidate;
    if (scope.shared_count() != 0) haul = candidate.claim_exposed(scope);
    return static_cast<bool>(haul);
  });
  if (haul) worker.adopt_and_run(haul, *victim);
  return static_cast<bool>(haul);
}

[[noreturn, gnu::noinline]] void throw_own_group() {
  throw std::logic_error("filch: a task cannot wait for its own group");
}

[[gnu::noinline]] void await_others(Worker& worker, Scope& scope) noexcept {
  while (!help(worker, &scope, nullptr, [&] { return scope.pending() == 0; })) {
    Bell& bell = Bell::of(&scope);
    const std::uint32_t rings = bell.rings();
    if (!scope.request_ring()) return;
    if (run_buried_tasks(worker, scope)) {
      worker.drain(scope);
    } else {
      const BlockedRegion blocked;
      bell.sleep(rings);
    }
  }
}

}  // namespace

void join_cell(Cell& cell, void* result) {
  ForkJoinCore& pool = Joining::owner_of(cell).pool();
  if (!is_seated_in(pool)) return wait_as_guest(pool, [&] { join_cell(cell, result); });
  Joining(*current_worker, cell).join(result);
}

void abandon_cell(Cell& cell) noexcept { Joining(*current_worker, cell).abandon(); }

[[gnu::flatten]] void await_scope(Scope& scope, ForkJoinCore& pool) {
  if (!is_seated_in(pool)) return wait_as_guest(pool, [&] { await_scope(scope, pool); });
  Worker& worker = *current_worker;
  if (worker.is_inside(scope)) throw_own_group();
  worker.drain(scope);
  if (scope.pending() != 0) await_others(worker, scope);
}

void throw_joined_twice() { throw std::logic_error("filch: this fork was joined or moved from already"); }

void throw_unless_unwinding(ForkJoinCore& pool, std::exception_ptr error) {
  if (!is_unwinding()) std::rethrow_exception(std::move(error));
  pool.runner().report(error);
}

}  // namespace filch::detail
