#include <support/allocations.hpp>

#include "rig.hpp"

namespace test {

TEST_CASE("cancelling a queued task destroys it at once, and it never starts") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    bool is_destroyed = false;
    auto future =
        rig.pool->submit([capture = on_destruction([&] { is_destroyed = true; })] { never_runs(); });
    CHECK(future.cancel());
    CHECK(is_destroyed);
    CHECK_FALSE(future.cancel());
    CHECK_THROWS_AS(future.get(), filch::Cancelled);
    stall.release();
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("cancelling a running task triggers its token alone, and it keeps its result") {
  for_each_pool([](Rig& rig) {
    std::latch started(1);
    auto future = rig.pool->submit([&](const std::stop_token& stop) {
      started.count_down();
      await_stop(stop);
      return 7;
    });
    auto other = rig.pool->submit([&](const std::stop_token& stop) {
      future.wait();
      return stop.stop_requested();
    });
    started.wait();
    CHECK_FALSE(future.cancel());
    CHECK_FALSE(other.get());
    CHECK(future.get() == 7);
  });
}

TEST_CASE("when cancel races with the start, it returns true exactly if the body never ran") {
  for_each_pool([](Rig& rig) {
    int wrong = 0;
    for (int round = 0; round < 500; ++round) {
      bool has_run = false;
      auto future = rig.pool->submit([&] { has_run = true; });
      for (int pause = round % 4; pause > 0; --pause) std::this_thread::yield();
      const bool was_cancelled = future.cancel();
      future.wait();
      wrong += was_cancelled == has_run ? 1 : 0;
    }
    rig.pool->wait_idle();
    CHECK(wrong == 0);
    CHECK(adds_up(rig.pool->stats()));
  });
}

TEST_CASE("a canceller works from another thread, and outlives the future and the pool") {
  for_each_pool([](Rig& rig) {
    filch::Canceller canceller;
    CHECK_FALSE(canceller.cancel());
    {
      const Stall stall(*rig.pool, rig.threads);
      auto future = rig.pool->submit(never_runs);
      canceller = future.canceller();
      const std::jthread other([canceller] { CHECK(canceller.cancel()); });
      CHECK_THROWS_AS(future.get(), filch::Cancelled);
    }
    rig.pool.reset();
    CHECK_FALSE(canceller.cancel());
  });
}

TEST_CASE("the submitter's stop token cancels a task before, while it is queued, and while it runs") {
  for_each_pool([](Rig& rig) {
    const Stall others(*rig.pool, rig.threads - 1);
    std::stop_source source;
    const filch::TaskOptions options{.stop = source.get_token()};
    std::latch started(1);
    rig.pool->execute(options, [&](const std::stop_token& stop) {
      started.count_down();
      await_stop(stop);
      await_stop(options.stop);
    });
    started.wait();
    source.request_stop();
    rig.pool->submit(seven).wait();
    CHECK_THROWS_AS(rig.pool->submit(options, never_runs).get(), filch::Cancelled);

    source = std::stop_source();
    const Stall last(*rig.pool, 1);
    auto queued = rig.pool->submit({.stop = source.get_token()}, never_runs);
    rig.pool->execute({.stop = source.get_token()}, never_runs);
    source.request_stop();
    CHECK_THROWS_AS(queued.get(), filch::Cancelled);
    CHECK(rig.pool->stats().cancelled == 3);
  });
}

TEST_CASE("a body that obeys the submitter's token before the request reaches its task has not failed") {
  for_each_pool([](Rig& rig) {
    const std::stop_source source;
    std::latch started(1);
    const auto hold_request_up = [&] { rig.pool->wait_idle(); };
    const std::stop_callback first(source.get_token(), hold_request_up);
    rig.pool->execute({.stop = source.get_token()}, [&] {
      started.count_down();
      spin_until([&] { return source.stop_requested(); });
      throw filch::Cancelled();
    });
    const std::stop_callback last(source.get_token(), hold_request_up);
    started.wait();
    std::stop_source(source).request_stop();
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("memory does not follow the number of cancelled tasks") {
  for_each_pool([](Rig& rig) {
    const Stall stall(*rig.pool, rig.threads);
    const std::int64_t before = live_bytes();
    for (int task = 0; task < 20'000; ++task) rig.pool->submit(seven).cancel();
    CHECK(live_bytes() - before < 200'000);
  });
}

TEST_CASE("memory follows neither the capacity nor the largest burst") {
  for_each_pool([](Rig& rig) {
    const std::int64_t before = live_bytes();
    rig.remake({.capacity = 2'000'000'000});
    Stall stall(*rig.pool, rig.threads);
    const std::int64_t when_empty = live_bytes();
    CHECK(when_empty - before < 500'000);
    if (rig.shape.kind == PoolKind::fork_join) return;  // Its inbox may keep its peak.
    for (int task = 0; task < 100'000; ++task) rig.pool->execute(seven);
    stall.release();
    rig.pool->wait_idle();
    CHECK(live_bytes() - when_empty < 500'000);
  });
}

}  // namespace test
