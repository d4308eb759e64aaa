#include "support/timers.hpp"

using namespace std::chrono_literals;

TEST_CASE("advance stops at every deadline, across pools, and jump at none") {
  for (const int threads : test::thread_counts) {
    test::ManualTimers t({.core_threads = threads});
    filch::ScheduledThreadPoolExecutor other{{.clock = &t.clock}};
    std::vector<long> ran;
    const auto record = [&] { ran.push_back(t.seconds()); };
    const auto wall_start = t.clock.wall_now();
    other.schedule(2s, [&] { t.timers.schedule(0s, [&] { other.schedule(1s, record); }); });
    t.timers.schedule(1s, record);
    t.timers.schedule(4s, record);
    t.timers.schedule(6s, record);
    t.clock.advance(5s);
    t.clock.jump(5s);
    CHECK(ran == std::vector<long>{1, 3, 4, 10});
    CHECK(t.clock.wall_now() == wall_start + 10s);
  }
}

TEST_CASE("moving a manual clock from one of its own runs throws") {
  filch::ThreadPoolExecutor pool{filch::presets::single()};
  test::ManualTimers t;
  auto here = t.timers.schedule(1s, [&] { t.clock.advance(1s); });
  auto elsewhere = t.timers.schedule(1s, pool, [&] { t.clock.jump(1s); });
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1h, [&] { t.clock.advance(1s); }, {.executor = pool});
  t.clock.advance(1s);
  CHECK_THROWS_AS(here.get(), std::logic_error);
  CHECK_THROWS_AS(elsewhere.get(), std::logic_error);
  CHECK(t.errors.messages().size() == 1);
  CHECK_THROWS_AS(t.clock.advance(-1s), std::invalid_argument);
  CHECK(t.seconds() == 1);
}

TEST_CASE("a manual clock moves on while a run waits for a later timer") {
  for (const int threads : {1, 2}) {
    test::ManualTimers t({.core_threads = threads});
    const auto now = [&] { return t.seconds(); };
    auto outer = t.timers.schedule(
        1s, [&] { return t.timers.schedule(4s, now).then([](long at) { return at; }).get(); });
    auto between = t.timers.schedule(3s, now);
    t.clock.advance(4s);
    CHECK(!outer.ready());
    t.clock.advance(4s);
    REQUIRE(outer.ready());
    CHECK(outer.get() == 5);
    CHECK(between.get() == (threads == 1 ? 5 : 3));
  }
}

TEST_CASE("a pool may outlive its manual clock") {
  auto clock = std::make_unique<filch::ManualClock>();
  filch::ScheduledThreadPoolExecutor timers{{.clock = clock.get()}};
  clock.reset();
  CHECK(timers.schedule(1s, [] {}).delay() == 1s);
}
