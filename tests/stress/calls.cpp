// The random calls that outside threads and tasks make.
#include <filch/parallel/for.hpp>

#include "world.hpp"

namespace stress {
namespace {

using std::chrono::microseconds;

/// A task, which may make calls of its own, sleep, or fail.
struct Body {
  World* world;
  Ticket ticket;
  std::uint32_t seed;
  int rank;
  int depth;

  Entry* operator()(const std::stop_token& stop) const;
};

class Caller {
 public:
  /// It uses the pools from `rank` on. Its tasks nest `depth` deep.
  Caller(World& world, std::uint64_t seed, int rank, int depth)
      : world_(world), random_(seed), lowest_rank_(rank), depth_(depth) {}

  /// False once the round has had its share of tasks.
  bool call() {
    entry_ = world_.new_entry();
    if (entry_ == nullptr) return false;
    rank_ = lowest_rank_ + random_.below(ranks - lowest_rank_);
    constexpr void (Caller::* calls[])(){&Caller::execute, &Caller::execute,       &Caller::submit,
                                         &Caller::submit,  &Caller::chain,         &Caller::gather,
                                         &Caller::batch,   &Caller::use_speciality};
    try {
      (this->*calls[random_.below(std::size(calls))])();
    } catch (const filch::RejectedExecution&) {
      entry_->must_not_run.add();
    }
    return true;
  }

  /// What only a thread outside the pools may do.
  void administer() {
    test::Pool& pool = world_.pool(random_.below(ranks));
    const int most = 1 + random_.below(world_.most_threads());
    if (random_.one_in(20)) world_.threads().resize(random_.below(most + 1), most);
    if (random_.one_in(200)) world_.threads().prestart_core_threads();
    if (random_.one_in(50) && world_.threads().options().queue.capacity() != 0) {
      world_.threads().set_queue_capacity(1 + random_.below(50));
    }
    if (random_.one_in(50)) run_periodically();
    if (random_.one_in(100)) pool.wait_idle();
    if (random_.one_in(1500)) pool.shutdown();
    if (random_.one_in(1500)) {
      for (filch::Task& task : pool.shutdown_now()) run_handed_back(std::move(task));
    }
  }

 private:
  test::Pool& pool() { return world_.pool(rank_); }
  microseconds pause() { return microseconds(random_.below(100)); }
  Body body() {
    return {&world_, Ticket(*entry_), static_cast<std::uint32_t>(random_.next()), rank_, depth_ - 1};
  }

  /// Reads a future, whose task is `entry` unless that is null.
  static void read(filch::Future<Entry*> future, Entry* entry) {
    try {
      const Entry* result = future.get();
      require(result->runs == 1 && (entry == nullptr || result == entry),
              "a future gives its own task's result");
      require(result->tickets.value() == 0, "captures are gone when the future is ready");
    } catch (const Failure& failure) {
      failure.entry->failures_seen.add();
    } catch (const filch::Cancelled&) {
      if (entry != nullptr) entry->must_not_run.add();
    } catch (const filch::RejectedExecution&) {
      if (entry != nullptr) entry->must_not_run.add();
    }
  }

  /// Cancels, drops or reads a future.
  void dispose(filch::Future<Entry*> future, Entry* entry) {
    if (random_.one_in(8)) future.wait_for(pause());
    if (random_.one_in(3) && future.cancel() && entry != nullptr) entry->must_not_run.add();
    if (!random_.one_in(3)) read(std::move(future), entry);
  }

  void execute() {
    if (rank_ == threads_rank && random_.one_in(4)) {
      if (!world_.threads().try_execute(body()))
        throw filch::RejectedExecution(filch::RejectReason::saturated);
    } else {
      pool().execute({.priority = rank_ == threads_rank && world_.has_priorities() ? random_.below(3) : 0},
                     body());
    }
    if (!world_.may_drop(rank_)) entry_->must_run.add();
  }

  void submit() {
    if (!random_.one_in(4)) return dispose(pool().submit(body()), entry_);
    std::stop_source source;
    if (random_.one_in(2)) stop_soon(source);
    dispose(pool().submit({.stop = source.get_token()}, body()), entry_);
  }

  /// Has another thread request a stop, which races with the submission.
  void stop_soon(std::stop_source source) {
    try {
      world_.forks().execute([source]() mutable { source.request_stop(); });
    } catch (const filch::RejectedExecution&) {
      source.request_stop();
    }
  }

  void chain() {
    const auto pass_on = [](Entry* entry) { return entry; };
    filch::Future<Entry*> future = pool().submit(body());
    for (int step = random_.below(4); step >= 0; --step) {
      test::Pool& next = world_.pool(lowest_rank_ + random_.below(ranks - lowest_rank_));
      future = random_.one_in(2) ? std::move(future).then(pass_on) : std::move(future).then(next, pass_on);
    }
    dispose(std::move(future), nullptr);
  }

  void gather() {
    std::vector<filch::Future<Entry*>> futures;
    futures.push_back(pool().submit(body()));
    while (!random_.one_in(3)) {
      Entry* entry = world_.new_entry();
      if (entry == nullptr) break;
      entry_ = entry;
      futures.push_back(pool().submit(body()));
    }
    if (random_.one_in(2)) {
      auto [given_back, index] = filch::when_any(futures).get();
      require(given_back.at(index).ready(), "when_any names a ready future");
      futures = std::move(given_back);
    }
    auto all = filch::when_all(futures);
    if (random_.one_in(4) && all.cancel()) return;
    for (filch::Future<Entry*>& future : all.get()) {
      require(future.ready(), "when_all gives ready futures");
      dispose(std::move(future), nullptr);
    }
  }

  void batch() {
    Counter inside;
    const std::vector bodies(static_cast<std::size_t>(1 + random_.below(5)), [&inside] {
      inside.add();
      std::this_thread::yield();
      inside.add(-1);
    });
    const filch::Duration timeout = random_.one_in(3) ? filch::Duration(pause()) : std::chrono::hours::max();
    try {
      random_.one_in(2) ? pool().invoke_any(bodies, timeout)
                        : static_cast<void>(pool().invoke_all(bodies, timeout));
    } catch (const filch::Cancelled&) {
    } catch (const filch::RejectedExecution&) {
    }
    require(inside.value() == 0, "no body outlives its batch");
  }

  void use_speciality() { rank_ == forks_rank ? fork() : set_timer(); }

  void set_timer() {
    rank_ = timers_rank;
    const bool is_relayed = random_.one_in(3);
    if (is_relayed) rank_ = forks_rank;
    auto timer = is_relayed ? world_.timers().schedule(pause(), pool(), body())
                            : world_.timers().schedule(pause(), body());
    if (random_.one_in(3)) timer.reschedule(pause());
    dispose(std::move(timer), entry_);
  }

  static int count_leaves(int depth) {
    if (depth == 0) return 1;
    auto third = filch::fork([=] { return count_leaves(depth - 1); });
    const auto [first, second] =
        filch::join([=] { return count_leaves(depth - 1); }, [=] { return count_leaves(depth - 1); });
    return first + second + third.join();
  }

  void fork() {
    std::vector<int> visits(static_cast<std::size_t>(1 + random_.below(300)));
    const Body leaf = body();
    const bool cancels = random_.one_in(4);
    try {
      world_.forks().invoke([&] {
        filch::TaskGroup group;
        group.run(
            [&] { filch::parallel_for(0, visits.size(), [&](std::size_t index) { ++visits[index]; }); });
        group.run([] { require(count_leaves(3) == 27, "joins give whole results"); });
        group.run(std::ref(leaf));
        if (cancels) group.cancel();
        group.wait();
      });
      require(!cancels && entry_->runs == 1, "a group that returns has run every task");
      for (const int count : visits) require(count == 1, "a loop visits each index once");
      world_.forked.add(3 + 2 * 13);
    } catch (const Failure& failure) {
      failure.entry->failures_seen.add();
    } catch (const filch::Cancelled&) {
      require(cancels, "only a cancelled group throws Cancelled");
    }
  }

  void run_periodically() {
    std::uint64_t runs = 0;
    const filch::PeriodicOptions options{
        .missed = filch::Missed::skip,
        .executor =
            random_.one_in(2) ? filch::ExecutorRef(world_.pool(random_.below(ranks))) : filch::ExecutorRef()};
    try {
      const filch::PeriodicTask task =
          world_.timers().schedule_at_fixed_rate(pause(), microseconds(50), [&] { ++runs; }, options);
      std::this_thread::sleep_for(3 * pause());
      task.cancel_and_wait();
      const bool may_be_handed_back = world_.timers().state() >= filch::RunState::stopping;
      require(runs - task.runs() <= (may_be_handed_back ? 1 : 0), "a periodic task counts its runs");
    } catch (const filch::RejectedExecution&) {
    }
  }

  static void run_handed_back(filch::Task task) {
    try {
      task();
    } catch (const Failure& failure) {
      failure.entry->failures_seen.add();
    }
  }

  World& world_;
  Random random_;
  const int lowest_rank_;
  const int depth_;
  Entry* entry_ = nullptr;
  int rank_ = 0;
};

Entry* Body::operator()(const std::stop_token& stop) const {
  Entry& entry = *ticket;
  ++entry.runs;
  Random random(seed);
  Caller nested(*world, random.next(), rank, depth);
  for (int calls = depth > 0 ? random.below(3) : 0; calls > 0 && !stop.stop_requested(); --calls)
    nested.call();
  if (random.one_in(20)) filch::blocking([] { std::this_thread::sleep_for(microseconds(20)); });
  entry.has_thrown = random.one_in(10);
  if (entry.has_thrown) throw Failure{&entry};
  return &entry;
}

}  // namespace

void drive(World& world, std::uint64_t seed) {
  for (Caller caller(world, seed, threads_rank, 4); caller.call();) caller.administer();
}

}  // namespace stress
