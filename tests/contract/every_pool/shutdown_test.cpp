#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;
using filch::RunState;

TEST_CASE("wait_idle waits for the tasks that tasks submit, and leaves the pool usable") {
  for_each_pool([](Rig& rig) {
    int left = 200;
    const std::function<void()> relay = [&] {
      if (--left > 0) rig.pool->execute(std::ref(relay));
    };
    rig.pool->execute(std::ref(relay));
    rig.pool->wait_idle();
    CHECK(left == 0);
    CHECK(rig.pool->state() == RunState::running);
    CHECK(rig.pool->submit(seven).get() == 7);
  });
}

TEST_CASE("shutdown does not wait, refuses new tasks and runs the queued ones") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    auto queued = rig.pool->submit([](const std::stop_token& stop) { return stop.stop_requested(); });
    rig.pool->shutdown();
    rig.pool->shutdown();
    CHECK(rig.pool->state() == RunState::draining);
    CHECK(rejection_of([&] { rig.pool->submit(never_runs); }) == filch::RejectReason::shut_down);
    CHECK_THROWS_WITH(rig.pool->execute(never_runs), "filch: task rejected: pool 'test' is shut down");
    CHECK_FALSE(rig.pool->await_termination(1ms));
    stall.release();
    CHECK(rig.pool->await_termination(std::chrono::hours::max()));
    CHECK_FALSE(queued.get());
    CHECK(rig.pool->shutdown_now().empty());
    CHECK(rig.pool->state() == RunState::terminated);
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("shutdown_now does not wait, and returns the live queued tasks in order") {
  for_each_pool([](Rig& rig) {
    const Stall stall(*rig.pool, rig.threads);
    std::vector<int> order;
    for (int task = 0; task < 5; ++task) {
      rig.pool->execute([&order, task] { order.push_back(task); });
      rig.pool->submit(never_runs).cancel();
    }
    std::vector<filch::Task> left = rig.pool->shutdown_now();
    CHECK(left.size() == 5);
    for (filch::Task& task : left) task();
    if (rig.shape.kind == PoolKind::fork_join) std::ranges::sort(order);
    CHECK(order == std::vector{0, 1, 2, 3, 4});
    rig.pool->shutdown();
    CHECK(rig.pool->state() == RunState::stopping);
    CHECK(rig.pool->shutdown_now().empty());
  });
}

TEST_CASE("shutdown_now triggers the tokens of running tasks, whose Cancelled is then no failure") {
  for_each_pool([](Rig& rig) {
    std::latch started(rig.threads);
    const auto obeys = [&](const std::stop_token& stop) {
      started.count_down();
      await_stop(stop);
      throw filch::Cancelled();
    };
    for (int task = 0; task < rig.threads; ++task) {
      task % 2 == 0 ? rig.pool->execute(obeys) : static_cast<void>(rig.pool->submit(obeys));
    }
    started.wait();
    rig.pool->shutdown_now();
    CHECK(rig.pool->await_termination());
    CHECK(rig.reported().empty());
    CHECK(rig.pool->stats().cancelled == rig.threads);
  });
}

TEST_CASE("the terminated hook runs once, before await_termination returns, with or without threads") {
  for_each_pool([](Rig& rig) {
    for (const int tasks : {0, 50}) {
      int calls = 0;
      rig.remake({.hooks = {.terminated = [&] { ++calls; }}});
      for (int task = 0; task < tasks; ++task) rig.pool->execute(seven);
      {
        const std::jthread other([&] { rig.pool->shutdown_now(); });
        rig.pool->shutdown();
        CHECK(rig.pool->await_termination());
        CHECK(calls == 1);
      }
      rig.pool.reset();
      CHECK(calls == 1);
    }
  });
}

TEST_CASE("the destructor runs what is queued and joins, and futures outlive the pool") {
  for_each_pool([](Rig& rig) {
    std::atomic<int> threads_alive = 0;
    std::atomic<int> runs = 0;
    rig.pool->execute([&] {
      ++threads_alive;
      thread_local const std::shared_ptr<void> at_exit = on_destruction([&] { --threads_alive; });
    });
    for (int task = 0; task < 500; ++task) rig.pool->execute([&] { ++runs; });
    filch::Future<int> read = rig.pool->submit(seven);
    filch::Future<int> unread = rig.pool->submit(boom);
    rig.pool.reset();
    CHECK(runs == 500);
    CHECK(threads_alive == 0);
    CHECK(std::move(read).then(plus_one).get() == 8);
    unread = {};
    CHECK(rig.reported() == Messages{"boom"});
  });
}

TEST_CASE("a pool that its own task destroys runs what is queued and finishes by itself") {
  for_each_pool([](Rig& rig) {
    const auto terminated = std::make_shared<std::latch>(1);
    rig.remake({.hooks = {.terminated = [terminated] { terminated->count_down(); }}});
    Stall stall(*rig.pool, rig.threads);
    rig.pool->execute([last_owner = rig.pool] {});
    filch::Future<int> queued = rig.pool->submit(seven);
    rig.pool.reset();
    stall.release();
    terminated->wait();
    CHECK(queued.get() == 7);
  });
}

TEST_CASE("a pool may be destroyed by the captures of a task that is cancelled") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    const std::weak_ptr<Pool> pool = rig.pool;
    auto future =
        rig.pool->submit([owner = std::pair(rig.pool, on_destruction([&] { stall.release(); }))] {});
    rig.pool.reset();
    CHECK(future.cancel());
    CHECK(pool.expired());
  });
}

}  // namespace test
