#include <algorithm>
#include <filch/manual_clock.hpp>
#include <filch/snapshot.hpp>

#include "support/helpers.hpp"
#include "support/pools.hpp"

using namespace std::chrono_literals;

namespace {

bool has_worker(const test::Pool& pool, filch::WorkerState state) {
  return std::ranges::any_of(filch::snapshot(pool).workers,
                             [&](const auto& worker) { return worker.state == state; });
}

}  // namespace

TEST_CASE("a snapshot shows a stuck worker's task, its age, and what is queued behind it") {
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 1}.make({.name = "io", .capacity = 10});
    std::latch started(1);
    std::latch gate(1);
    const auto before = std::chrono::steady_clock::now();
    pool->execute(filch::named("outer", filch::named("inner", [&] {
                                 started.count_down();
                                 gate.wait();
                               })));
    started.wait();
    pool->execute([] {});
    test::spin_until([&] { return filch::snapshot(*pool).workers.at(0).running_for >= 10ms; });

    const filch::Snapshot stuck = filch::snapshot(*pool);
    CHECK(stuck.workers.size() == 1);
    CHECK(stuck.workers[0].state == filch::WorkerState::running);
    CHECK(stuck.workers[0].tasks == std::vector<std::string>{"outer", "inner"});
    CHECK(stuck.workers[0].running_for < std::chrono::steady_clock::now() - before + 1s);
    for (const char* part :
         {"queued: tasks 1 of 10", "\"io-1\": running, ", " s into \"outer\" > \"inner\"\n"})
      CHECK_MESSAGE(stuck.to_string().find(part) != std::string::npos, stuck.to_string());

    gate.count_down();
    pool->wait_idle();
    test::spin_until([&] { return has_worker(*pool, filch::WorkerState::sleeping); });
    CHECK(filch::snapshot(*pool).workers[0].tasks.empty());
    pool->shutdown();
    pool->await_termination();
    CHECK(filch::snapshot(*pool).workers.empty());
  }
}

TEST_CASE("a snapshot tells a task that waits for a future from one that runs") {
  filch::Promise<void> promise;
  filch::ThreadPoolExecutor pool{{.core_threads = 2}};
  pool.execute([future = promise.get_future()]() mutable { future.get(); });
  test::spin_until([&] { return has_worker(pool, filch::WorkerState::waiting); });
  CHECK(pool.submit([&] { return has_worker(pool, filch::WorkerState::running); }).get());
  promise.set_value();
}

TEST_CASE("a snapshot shows stolen and pending forks, and outside callers") {
  filch::ForkJoinPool pool{{.parallelism = 2}};
  std::latch stolen(1);
  std::latch gate(1);
  pool.invoke([&] {
    const auto first = filch::fork(filch::named("stolen", [&] {
      stolen.count_down();
      gate.wait();
    }));
    stolen.wait();
    const auto second = filch::fork([] {});
    const filch::Snapshot seen = filch::snapshot(pool);
    gate.count_down();
    CHECK(seen.callers == 1);
    CHECK(seen.forks == 1);
    CHECK(seen.workers.at(0).state == filch::WorkerState::running);
    CHECK(seen.workers.at(0).tasks == std::vector<std::string>{"stolen"});
  });
}

TEST_CASE("a snapshot says when the next timer is due") {
  filch::ManualClock clock;
  filch::ScheduledThreadPoolExecutor timers{{.clock = &clock}};
  CHECK(!filch::snapshot(timers).next_timer);
  const auto timer = timers.schedule(5s, [] {});
  clock.advance(1500ms);
  CHECK(filch::snapshot(timers).to_string().find("next timer in 3.5 s\n") != std::string::npos);
}

TEST_CASE("a named task keeps its stop token, and may be move-only") {
  filch::ThreadPoolExecutor pool{{.core_threads = 1}};
  const auto takes_token = [](const std::stop_token& stop) { return stop.stop_possible(); };
  CHECK(pool.submit(filch::named("token", takes_token)).get());
  CHECK(pool.submit(filch::named("owner", [seven = std::make_unique<int>(7)] { return *seven; })).get() == 7);
}
