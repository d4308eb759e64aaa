#include "fork_join_core.hpp"

#include <filch/detail/probe.hpp>
#include <filch/snapshot.hpp>

#include "work_loop.hpp"

namespace filch::detail {
namespace {

constexpr CellOps submitted_ops{
    [](Cell& cell, void* /*scope*/) {
      Task task = cell.take<Task>();
      current_worker->pool().run(task);
    },
    scoped_ops<Task>.drop,
    scoped_ops<Task>.move,
};

/// Fork/join recursion is deep, and its frames are several times larger in debug and sanitizer builds.
constexpr std::size_t deep_stack = std::size_t{32} << 20U;

std::uint32_t thread_count(Count count, const char* option, std::int64_t least) {
  return static_cast<std::uint32_t>(count.checked(option, least, ForkJoinCore::most_threads));
}

void make_room(std::vector<Task>& tasks, std::size_t more) {
  if (tasks.capacity() - tasks.size() < more) tasks.reserve(2 * tasks.size() + more);
}

}  // namespace

ForkJoinCore::ForkJoinCore(ForkJoinPool& handle, ForkJoinOptions options, bool is_common)
    : PoolCore(options, {.everlasting = is_common, .stack_size = deep_stack}),
      options_(std::move(options)),
      handle_(&handle),
      places_(*this, thread_count(options_.parallelism, "parallelism", 1),
              thread_count(options_.max_spare_threads, "max_spare_threads", 0)),
      inbox_(options_.max_queued.checked("max_queued", 1)),
      submitted_(FloatMode::current()) {}

void ForkJoinCore::check_accepts_caller() const {
  check_not_inherited();
  if (!is_running() && Context::in(this) == nullptr) throw rejection(RejectReason::shut_down);
}

Refusal ForkJoinCore::offer(Task& task, int /*priority*/) {
  if (!places_.ensure_worker()) return RejectReason::no_thread;
  pack(task);
  try {
    if (Worker* worker = current_worker; worker != nullptr && &worker->pool() == this) {
      if (!worker->make_room()) throw std::bad_alloc();
      worker->spawn(submitted_, std::move(task), submitted_ops);
      return {};
    }
    if (inbox_.try_push(task)) {
      places_.notify();
      return {};
    }
  } catch (...) {
    unpack(task);
    throw;
  }
  unpack(task);
  return RejectReason::saturated;
}

void ForkJoinCore::drain(std::vector<Task>& tasks) {
  const auto unpack_all = [&] {
    for (Task& task : tasks) unpack(task);
  };
  try {
    take_queued(tasks);
  } catch (...) {
    unpack_all();
    throw;
  }
  unpack_all();
}

void ForkJoinCore::take_queued(std::vector<Task>& tasks) {
  while (!inbox_.is_empty()) {
    make_room(tasks, 1);
    if (Task task; inbox_.try_pop(task)) {
      tasks.push_back(std::move(task));
    } else {
      yield_cpu();
    }
  }
  roster_.visit_exposed([&](Worker& worker) {
    // Room comes first, as a claimed task cannot be put back.
    const auto most = static_cast<std::size_t>(submitted_.shared_count());
    make_room(tasks, most);
    const Haul haul = worker.claim_exposed(submitted_, most);
    for (Cell* cell = haul.cells; cell != nullptr; cell = cell->next()) tasks.push_back(cell->take<Task>());
    worker.release_stolen(haul);
    return false;
  });
}

// Recursion by submit() and get() would otherwise leave every task that it ever ran in the deque.
void ForkJoinCore::on_withdrawn(FutureState& job) noexcept {
  bool is_found = false;
  if (Worker* worker = current_worker; worker != nullptr && &worker->pool() == this) {
    const auto holds_stale = [](Cell& cell) { return is_stale(cell.as<Task>()); };
    while (const Haul haul = worker->claim_newest_if(submitted_, holds_stale)) {
      const Task stale = haul.cells->take<Task>();
      worker->release(haul);
      is_found = is_found || TaskAccess::job(stale) == &job;
    }
  }
  if (!is_found) inbox_.note_stale();
}

void ForkJoinCore::on_close() noexcept {
  if (Context::in(this) != nullptr) handle_.store(&stand_in_.get());
}

// Forks are not in the ledger. A thread that holds one has a place or is blocked, and the rest are in deques.
bool ForkJoinCore::is_drained() const noexcept {
  return places_.is_deserted() && PoolCore::is_drained() && !roster_.has_work() && places_.is_deserted();
}

void ForkJoinCore::wake(Parker& sleeper) noexcept {
  // The system call counts for this pool even if an outside thread makes it.
  const Context context(*this, &tally());
  count_activity(Counter::wakes);
  sleeper.unpark();
}

bool ForkJoinCore::start_worker() noexcept {
  Worker* worker = nullptr;
  try {
    worker = &roster_.lease(*this, false);
  } catch (const std::bad_alloc&) {
    return false;
  }
  if (threads().start([worker](Tally& tally) { run_work_loop(*worker, tally); })) return true;
  Roster::give_back(*worker);
  return false;
}

void ForkJoinCore::describe(Snapshot& snapshot) {
  snapshot.core_threads = static_cast<std::uint64_t>(options_.parallelism);
  snapshot.max_threads = static_cast<std::uint64_t>(options_.parallelism + options_.max_spare_threads);
  snapshot.queue_capacity = static_cast<std::uint64_t>(options_.max_queued);
  std::ptrdiff_t forks = -submitted_.shared_count();
  for (Worker* worker : roster_.workers()) {
    forks += static_cast<std::ptrdiff_t>(worker->shared_cells());
    if (worker->has_guest()) ++snapshot.callers;
  }
  snapshot.forks = static_cast<std::uint64_t>(std::max<std::ptrdiff_t>(forks, 0));
}

}  // namespace filch::detail
