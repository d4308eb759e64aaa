#include <filch/detail/thread_set.hpp>

#include <algorithm>
#include <filch/detail/pool_core.hpp>
#include <filch/detail/start_gate.hpp>
#include <memory>

namespace filch::detail {

struct ThreadSet::Member {
  Ref<PoolCore> pool;
  Loop loop;
  Tally* tally = nullptr;
  Thread thread = {};

  ~Member() {
    if (tally != nullptr) Ledger::give_back(*tally);
  }
};

ThreadSet::ThreadSet(PoolCore& pool, ThreadFactory factory, std::size_t stack_size)
    : pool_(pool), factory_(std::move(factory)), stack_size_(stack_size) {
  if (!factory_) refuse_option("thread_factory", "empty", "must be callable");
}

// The pool was destroyed by its own worker, or this has been joined already.
ThreadSet::~ThreadSet() { last_retired_.detach(); }

bool ThreadSet::start(Loop loop) noexcept {
  {
    const Lock lock(mutex_);
    if (is_closed()) return false;
    ++starting_;
  }
  std::string failure;
  try {
    try {
      launch(std::move(loop));
      return true;
    } catch (...) {
      failure = detail::describe(std::current_exception());
    }
  } catch (const std::bad_alloc&) {
    failure = "out of memory";  // Short enough to need none.
  }
  {
    const Lock lock(mutex_);
    --starting_;
    last_failure_.swap(failure);
  }
  if (is_closed()) pool_.settle();
  return false;
}

void ThreadSet::launch(Loop loop) {
  std::unique_ptr<Member> member(new Member{.pool = Ref(&pool_), .loop = std::move(loop)});
  member->tally = &pool_.ledger().lease();
  const auto gate = make_ref<StartGate>(os::own_thread());
  const os::Heritage::Bequest bequest(heritage_, *gate);
  ThreadSpec spec{.name = pool_.name() + "-" + std::to_string(names_used_.fetch_add(1) + 1),
                  .stack_size = stack_size_,
                  .cpus = heritage_.cpus()};
  try {
    member->thread = factory_(std::move(spec), [this, gate, self = member.get()] {
      if (gate->pass(os::own_thread())) live(*self);
    });
    if (!member->thread.joinable()) throw std::runtime_error("the thread factory returned no thread");
  } catch (...) {
    gate->turn_away();
    throw;
  }
  {
    const Lock lock(mutex_);
    --starting_;
    largest_ = std::max(largest_, ++alive_);
  }
  static_cast<void>(member.release());  // The thread owns it now.
  gate->let_in();
}

void ThreadSet::live(Member& member) noexcept {
  const std::unique_ptr<Member> owner(&member);
  {
    const Probe::Presence presence(pool_.probe());
    member.loop(*member.tally);
  }
  member.loop = nullptr;
  member.tally->flush();
  {
    const Lock lock(mutex_);
    --alive_;
    ++leaving_;
  }
  retire(member.thread);
  pool_.settle();
}

// A thread leaves its handle only when it has nobody left to join, so joins never form a chain, which threads
// could lengthen faster than it unwinds.
void ThreadSet::retire(Thread& self) noexcept {
  for (Thread earlier;; earlier.join()) {
    const Lock lock(mutex_);
    std::swap(earlier, last_retired_);
    if (earlier.joinable()) continue;
    last_retired_ = std::move(self);
    if (is_let_go_) last_retired_.detach();
    --leaving_;
    return;
  }
}

bool ThreadSet::close() noexcept {
  const Lock lock(mutex_);
  return !is_closed_.exchange(true);
}

bool ThreadSet::claim_end() noexcept {
  const Lock lock(mutex_);
  return is_closed() && starting_ + alive_ + leaving_ == 0 && !std::exchange(has_ended_, true);
}

void ThreadSet::join() noexcept {
  Thread last;
  {
    const Lock lock(mutex_);
    std::swap(last, last_retired_);
  }
  last.join();
}

void ThreadSet::let_go() noexcept {
  const Lock lock(mutex_);
  is_let_go_ = true;
  last_retired_.detach();
}

void ThreadSet::describe(Stats& stats) const noexcept {
  const Lock lock(mutex_);
  stats.threads = alive_;
  stats.largest_threads = largest_;
}

std::string ThreadSet::last_failure() const {
  const Lock lock(mutex_);
  return last_failure_;
}

}  // namespace filch::detail
