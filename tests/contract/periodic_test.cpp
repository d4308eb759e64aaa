// Fixed-rate, fixed-delay and recurring tasks, and the handle that owns them.
#include <set>

#include "support/timers.hpp"

using namespace std::chrono_literals;
using std::chrono::system_clock;
using Seconds = std::vector<long>;
using Messages = std::vector<std::string>;

TEST_CASE("a fixed rate keeps to its grid, and catches up after a stall") {
  test::ManualTimers t;
  Seconds ran;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 10s, [&] { ran.push_back(t.seconds()); });
  t.clock.advance(12s);
  t.clock.jump(33s);
  CHECK(task.delay() == 6s);
  t.clock.advance(10s);
  CHECK(ran == Seconds{1, 11, 45, 45, 45, 51});
  CHECK(task.runs() == 6);
  CHECK(task.missed() == 0);
}

TEST_CASE("skip makes one run after a stall, counts the rest and stays on the grid") {
  test::ManualTimers t;
  Seconds ran;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 10s, [&] { ran.push_back(t.seconds()); },
                                                    {.missed = filch::Missed::skip});
  t.clock.advance(12s);
  t.clock.jump(33s);
  t.clock.advance(10s);
  CHECK(ran == Seconds{1, 11, 45, 51});
  CHECK(task.missed() == 2);
}

TEST_CASE("after an overrun, a fixed rate runs at once and a fixed delay counts from the end") {
  for (const bool is_rate : {true, false}) {
    test::Turnpike first_run;
    test::ManualTimers t;
    Seconds ran;
    const auto body = [&] {
      ran.push_back(t.seconds());
      first_run.pass();
    };
    const auto task = is_rate
                          ? t.timers.schedule_at_fixed_rate(0s, 10s, body, {.missed = filch::Missed::skip})
                          : t.timers.schedule_with_fixed_delay(0s, 10s, body);
    first_run.await_arrival();
    std::thread opener([&] {
      test::spin_until([&] { return t.seconds() == 35; });
      first_run.open();
    });
    t.clock.jump(35s);
    opener.join();
    t.clock.advance(11s);
    CHECK(ran == (is_rate ? Seconds{0, 35, 40} : Seconds{0, 45}));
    CHECK(task.missed() == (is_rate ? 2 : 0));
  }
}

TEST_CASE("jitter puts off each run by at most its amount, and does not add up") {
  test::ManualTimers t;
  std::vector<std::chrono::nanoseconds> late;
  const auto task = t.timers.schedule_at_fixed_rate(
      10s, 10s, [&] { late.push_back(t.clock.now() - t.start - std::ssize(late) * 10s - 10s); },
      {.jitter = 3s});
  t.clock.advance(1005s);
  const std::set distinct(late.begin(), late.end());
  REQUIRE(late.size() == 100);
  CHECK(distinct.size() > 90);
  CHECK(*distinct.begin() >= 0s);
  CHECK(*distinct.rbegin() <= 3s);
}

TEST_CASE("runs of one task never overlap, on whichever executor, and each sees the one before") {
  filch::ThreadPoolExecutor pool{filch::presets::fixed(4)};
  filch::ScheduledThreadPoolExecutor timers{{.core_threads = 4}};
  for (int i = 0; i < 4; ++i) timers.execute([] {});
  for (const filch::ExecutorRef& executor : {filch::ExecutorRef(), filch::ExecutorRef(pool)}) {
    std::uint64_t count = 0;
    const auto body = [&] {
      const std::uint64_t before = count;
      std::this_thread::yield();
      count = before + 1;
    };
    const auto task = timers.schedule_at_fixed_rate(0s, 1ns, body, {.executor = executor});
    test::spin_until([&] { return task.runs() >= 100; });
    task.cancel_and_wait();
    CHECK(count == task.runs());
  }
}

TEST_CASE("a run that throws is reported, and the task goes on unless stop_on_error") {
  for (const bool stops : {false, true}) {
    test::ManualTimers t;
    const auto task = t.timers.schedule_with_fixed_delay(1s, 1s, [] { throw std::runtime_error("oops"); },
                                                         {.stop_on_error = stops});
    t.clock.advance(3s);
    CHECK(t.errors.messages() == Messages(stops ? 1 : 3, "oops"));
    CHECK(task.done() == stops);
    CHECK(t.timers.stats().submitted == 1);
    CHECK(t.timers.stats().failed == (stops ? 1 : 0));
  }
}

TEST_CASE("cancelling a periodic task destroys its callable at once, though the handle is kept") {
  test::ManualTimers t;
  const auto token = std::make_shared<int>();
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [token] {});
  t.clock.advance(2s);
  CHECK(task.cancel());
  CHECK(token.use_count() == 1);
  CHECK(task.done());
  CHECK(!task.cancel());
  t.clock.advance(2s);
  CHECK(task.runs() == 2);
  CHECK(t.timers.stats().queued == 0);
  CHECK(t.timers.stats().cancelled == 1);
}

TEST_CASE("cancel during a run triggers its token, and the callable lives until the run exits") {
  test::Turnpike run;
  test::ManualTimers t;
  const auto token = std::make_shared<int>();
  const auto task = t.timers.schedule_at_fixed_rate(0s, 1s, [&, token](const std::stop_token& stop) {
    run.pass();
    CHECK(stop.stop_requested());
    throw filch::Cancelled();
  });
  run.await_arrival();
  task.cancel();
  CHECK(token.use_count() == 2);
  CHECK(!task.done());
  run.open();
  task.wait();
  CHECK(token.use_count() == 1);
  CHECK(t.errors.messages().empty());
}

TEST_CASE("destroying or overwriting the handle waits for the run in progress") {
  filch::ScheduledThreadPoolExecutor timers;
  std::latch started(1);
  bool has_exited = false;
  auto task = timers.schedule_at_fixed_rate(0s, 1h, [&](const std::stop_token& stop) {
    started.count_down();
    test::spin_until([&] { return stop.stop_requested(); });
    has_exited = true;
  });
  started.wait();
  task = {};
  CHECK(has_exited);
  CHECK(!task.valid());
  CHECK(task.done());
  static_assert(!std::is_copy_constructible_v<filch::PeriodicTask>);
}

TEST_CASE("a run can cancel itself without waiting, and the callable can own the handle") {
  test::ManualTimers t;
  filch::PeriodicTask task;
  task = t.timers.schedule_at_fixed_rate(1s, 1s, [&] {
    CHECK_THROWS_AS(task.wait(), std::logic_error);
    task.cancel_and_wait();
  });
  auto owner = std::make_shared<filch::PeriodicTask>();
  *owner = t.timers.schedule_at_fixed_rate(1s, 1s, [owner] { owner->cancel(); });
  const std::weak_ptr<filch::PeriodicTask> watch = std::exchange(owner, nullptr);
  t.clock.advance(3s);
  CHECK(task.runs() == 1);
  CHECK(watch.expired());
}

TEST_CASE("a detached task runs on") {
  int runs = 0;
  test::ManualTimers t;
  t.timers.schedule_at_fixed_rate(1s, 1s, [&] { ++runs; }).detach();
  t.clock.advance(3s);
  CHECK(runs == 3);
}

TEST_CASE("a run that is only queued on its executor is cancelled without waiting for it") {
  test::Turnpike busy;
  filch::ThreadPoolExecutor pool{filch::presets::single()};
  pool.execute([&] { busy.pass(); });
  filch::ScheduledThreadPoolExecutor timers;
  const auto task = timers.schedule_at_fixed_rate(0s, 1h, [] { FAIL("it ran"); }, {.executor = pool});
  test::spin_until([&] { return pool.stats().submitted == 2; });
  task.cancel_and_wait();
  timers.wait_idle();
  busy.open();
  pool.wait_idle();
  CHECK(task.runs() == 0);
}

TEST_CASE("a full executor costs a run, and one that is shut down ends the task") {
  test::Turnpike busy;
  filch::ThreadPoolExecutor pool{{.name = "p", .core_threads = 1, .queue = filch::WorkQueue::handoff()}};
  auto blocker = pool.submit([&] { busy.pass(); });
  test::ManualTimers t;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [] {}, {.executor = pool});
  t.clock.advance(1s);
  CHECK(task.missed() == 1);
  busy.open();
  blocker.get();
  t.clock.advance(1s);
  CHECK(task.runs() == 1);
  pool.shutdown();
  t.clock.advance(5s);
  CHECK(task.done());
  CHECK(t.errors.messages() ==
        Messages{"filch: task rejected: pool 'p' is full", "filch: task rejected: pool 'p' is shut down"});
}

TEST_CASE("a recurring task follows its calendar and the wall clock, until the calendar ends") {
  for (const auto missed : {filch::Missed::catch_up, filch::Missed::skip}) {
    test::ManualTimers t;
    const system_clock::time_point midnight = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
    t.clock.set_wall_time(midnight + 30min);
    const auto hourly = [&](system_clock::time_point after) -> std::optional<system_clock::time_point> {
      if (after >= midnight + 6h) return std::nullopt;
      return std::chrono::floor<std::chrono::hours>(after) + 1h;
    };
    std::vector<long> hours;
    const auto task = t.timers.schedule_recurring(
        hourly, [&] { hours.push_back((t.clock.wall_now() - midnight) / 1h); }, {.missed = missed});
    t.clock.advance(1h);
    t.clock.set_wall_time(midnight);
    t.clock.advance(90min);
    t.clock.set_wall_time(midnight + 4h);
    t.clock.advance(24h);
    CHECK(hours == (missed == filch::Missed::skip ? Seconds{1, 4, 5, 6} : Seconds{1, 4, 4, 4, 5, 6}));
    CHECK(task.runs() + task.missed() == 6);
    CHECK(task.done());
    CHECK(t.timers.stats().completed == 1);
    CHECK(t.timers.schedule_recurring(hourly, [] { FAIL("it ran"); }).done());
  }
}

TEST_CASE("a calendar that stands still is reported, and ends its task") {
  test::ManualTimers t;
  const auto task =
      t.timers.schedule_recurring([once = t.clock.wall_now() + 1s](auto) { return once; }, [] {});
  t.clock.advance(1h);
  CHECK(task.runs() == 1);
  CHECK(task.done());
  REQUIRE(t.errors.messages().size() == 1);
  CHECK(t.errors.messages()[0].ends_with("must be later than its argument"));
}

TEST_CASE("the only thread, waiting for a periodic task to end, makes its runs") {
  test::ErrorLog errors;
  filch::ScheduledThreadPoolExecutor timers{{.on_error = errors.handler()}};
  const auto wait_for_three = [&] {
    const auto body = [runs = 0]() mutable {
      if (++runs == 3) throw std::runtime_error("enough");
    };
    const auto task = timers.schedule_at_fixed_rate(100us, 100us, body, {.stop_on_error = true});
    task.wait();
    return task.runs();
  };
  CHECK(timers.submit(wait_for_three).get() == 3);
}

TEST_CASE("the only thread of a periodic task's executor, waiting for the task to end, makes its runs") {
  test::ErrorLog errors;
  filch::ThreadPoolExecutor pool{filch::presets::fixed(1)};
  filch::ScheduledThreadPoolExecutor timers{{.on_error = errors.handler()}};
  for (const bool is_queued_first : {false, true}) {
    const auto wait_for_three = [&] {
      const auto body = [runs = 0]() mutable {
        if (++runs == 3) throw std::runtime_error("enough");
      };
      const auto task =
          timers.schedule_at_fixed_rate(1ms, 100us, body, {.stop_on_error = true, .executor = pool});
      if (is_queued_first) test::spin_until([&] { return pool.stats().queued == 1; });
      task.wait();
      return task.runs();
    };
    CHECK(pool.submit(wait_for_three).get() == 3);
  }
}

TEST_CASE("on a periodic task's serial executor, waiting for the task throws") {
  filch::ThreadPoolExecutor pool{filch::presets::single()};
  filch::ScheduledThreadPoolExecutor timers;
  auto waiter = pool.submit([&] { timers.schedule_at_fixed_rate(0s, 1h, [] {}, {.executor = pool}).wait(); });
  CHECK_THROWS_AS(waiter.get(), std::logic_error);
}

TEST_CASE("an executor that is destroyed ends the task") {
  test::ManualTimers t;
  auto pool = std::make_unique<filch::ThreadPoolExecutor>(filch::ThreadPoolOptions{.name = "p"});
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [] {}, {.executor = *pool});
  t.clock.advance(1s);
  pool.reset();
  t.clock.advance(5s);
  CHECK(task.done());
  CHECK(task.runs() == 1);
  CHECK(t.errors.messages() == Messages{"filch: task rejected: pool 'p' is shut down"});
}

TEST_CASE("among equal deadlines, every run of a periodic task keeps the place of its submission") {
  test::ManualTimers t;
  std::string order;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [&] { order += 'p'; });
  t.timers.schedule(1s, [&] { order += 'a'; });
  t.timers.schedule(2s, [&] { order += 'b'; });
  t.clock.advance(2s);
  CHECK(order == "papb");
}
