// One-shot timers.
#include <algorithm>
#include <coroutine>
#include <random>

#include "support/timers.hpp"

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

TEST_CASE("timers start in deadline order, and ties in submission order") {
  test::ManualTimers t;
  std::mt19937 random(1);
  std::vector<std::pair<unsigned long, int>> ran;
  for (int i = 0; i < 2000; ++i) {
    const unsigned long delay = 1 + random() % 50;
    const auto record = [&ran, delay, i] { ran.emplace_back(delay, i); };
    if (i % 3 == 0) {
      t.timers.schedule_at(t.clock.wall_now() + delay * 1s, record);
    } else {
      t.timers.schedule(delay * 1s, record);
    }
  }
  t.clock.jump(50s);
  CHECK(ran.size() == 2000);
  CHECK(std::ranges::is_sorted(ran));
}

TEST_CASE("plain tasks and timers that are due keep one order, and a negative delay is zero") {
  test::Turnpike gate;
  test::ManualTimers t;
  std::string order;
  t.timers.execute([&] { gate.pass(); });
  t.timers.schedule(0s, [&] { order += 'a'; });
  t.timers.execute([&] { order += 'b'; });
  t.timers.schedule(-1h, [&] { order += 'c'; });
  t.timers.submit([&] { order += 'd'; });
  gate.open();
  t.timers.wait_idle();
  CHECK(order == "abcd");
}

TEST_CASE("a timer is not a nanosecond early") {
  test::ManualTimers t;
  auto timer = t.timers.schedule(1s, [] { return 7; });
  t.clock.advance(1s - 1ns);
  CHECK(!timer.ready());
  CHECK(timer.delay() == 1ns);
  t.clock.advance(1ns);
  REQUIRE(timer.ready());
  CHECK(timer.delay() == 0ns);
  CHECK(timer.get() == 7);
}

TEST_CASE("on the real clocks no timer is early, and an earlier one wakes the pool") {
  for (const int threads : test::thread_counts) {
    filch::ScheduledThreadPoolExecutor timers{filch::presets::scheduled(threads)};
    timers.schedule(1h, [] {});
    for (const bool uses_wall : {false, true, false}) {
      std::vector<filch::Future<bool>> on_time;
      for (int i = 20; i > 0; --i) {
        const auto due = steady_clock::now() + i * 100us;
        const auto wall_due = system_clock::now() + i * 100us;
        on_time.push_back(uses_wall
                              ? timers.schedule_at(wall_due, [=] { return system_clock::now() >= wall_due; })
                              : timers.schedule_at(due, [=] { return steady_clock::now() >= due; }));
      }
      for (auto& future : on_time) CHECK(future.get());
    }
    CHECK(timers.stats().largest_threads == static_cast<std::uint64_t>(threads));
  }
}

TEST_CASE("a wall-clock timer follows the wall clock when it is set, and a delay does not") {
  test::ManualTimers t;
  const auto noon = t.clock.wall_now() + 1h;
  auto at_noon = t.timers.schedule_at(noon, [] {});
  auto in_three_hours = t.timers.schedule(3h, [] {});
  t.clock.set_wall_time(noon - 5h);
  t.clock.advance(2h);
  CHECK(!at_noon.ready());
  CHECK(at_noon.delay() == 3h);
  t.clock.set_wall_time(noon + 24h);
  CHECK(at_noon.ready());
  CHECK(in_three_hours.delay() == 1h);
}

TEST_CASE("the longest delay and the latest time mean never, and the earliest means now") {
  test::ManualTimers t;
  auto never = t.timers.schedule(std::chrono::hours::max(), [] {});
  auto never_on_wall = t.timers.schedule_at(std::chrono::sys_days::max(), [] {});
  t.timers.schedule_at(std::chrono::sys_days::min(), [] {}).get();
  t.timers.schedule_at(steady_clock::time_point::min(), [] {}).get();
  t.clock.advance(std::chrono::hours::max());
  CHECK(!never.ready());
  CHECK(!never_on_wall.ready());
}

TEST_CASE("a slow task delays no other timer while a thread is free") {
  test::Turnpike slow;
  filch::ScheduledThreadPoolExecutor timers{{.core_threads = 2}};
  timers.schedule(1ms, [&] { slow.pass(); });
  CHECK(timers.schedule(2ms, [] { return true; }).get());
  slow.open();
}

TEST_CASE("a pool with no core threads has one") {
  filch::ScheduledThreadPoolExecutor timers{{.core_threads = 0}};
  for (int i = 0; i < 3; ++i) timers.schedule(10us, [] {}).get();
  CHECK(timers.stats().largest_threads == 1);
}

TEST_CASE("cancelling a timer destroys its callable at once, and it no longer counts as queued") {
  test::ManualTimers t;
  const auto token = std::make_shared<int>();
  auto timer = t.timers.schedule(1s, [token] { FAIL("it ran"); });
  CHECK(t.timers.stats().queued == 1);
  CHECK(timer.cancel());
  CHECK(token.use_count() == 1);
  CHECK(t.timers.stats().queued == 0);
  CHECK(!timer.reschedule(1s));
  t.clock.advance(2s);
  CHECK_THROWS_AS(timer.get(), filch::Cancelled);
}

TEST_CASE("reschedule moves a timer either way, and it runs once") {
  test::ManualTimers t;
  std::vector<long> ran;
  const auto record = [&] { ran.push_back(t.seconds()); };
  auto sooner = t.timers.schedule(9s, record);
  auto later = t.timers.schedule(1s, record);
  CHECK(sooner.reschedule(2s));
  for (const auto delay : {5s, 1s, 5s}) CHECK(later.reschedule(delay));
  CHECK(t.timers.stats().queued == 2);
  t.clock.advance(10s);
  CHECK(ran == std::vector<long>{2, 5});
  CHECK(!later.reschedule(1s));

  filch::ScheduledThreadPoolExecutor real;
  auto timer = real.schedule(1h, [] { return 1; });
  CHECK(timer.reschedule(1ms));
  CHECK(timer.get() == 1);
}

TEST_CASE("a timer's body can run on another executor") {
  filch::ThreadPoolExecutor pool{filch::presets::single()};
  const auto where = [] { return std::this_thread::get_id(); };
  test::ManualTimers t;
  auto timer = t.timers.schedule(5s, pool, where);
  CHECK(timer.reschedule(1s));
  t.clock.advance(1s);
  REQUIRE(timer.ready());
  CHECK(timer.get() == pool.submit(where).get());

  const auto token = std::make_shared<int>();
  auto cancelled = t.timers.schedule(1s, pool, [token] {});
  CHECK(cancelled.cancel());
  CHECK(token.use_count() == 1);
  CHECK(t.timers.stats().queued == 0);

  auto refused = t.timers.schedule(1s, pool, where);
  pool.shutdown();
  t.clock.advance(1s);
  CHECK_THROWS_AS(refused.get(), filch::RejectedExecution);
}

TEST_CASE("a full executor rejects a timer's body, and neither blocks the timer thread nor runs it there") {
  for (const auto& policy : {filch::Rejection::block(), filch::Rejection::caller_runs()}) {
    test::Turnpike busy;
    filch::ThreadPoolExecutor pool{
        {.core_threads = 1, .queue = filch::WorkQueue::handoff(), .rejection = policy}};
    pool.execute([&] { busy.pass(); });
    filch::ScheduledThreadPoolExecutor timers;
    CHECK_THROWS_AS(timers.schedule(0s, pool, [] {}).get(), filch::RejectedExecution);
    busy.open();
  }
}

TEST_CASE("the only thread, waiting for a timer, runs it when it is due") {
  filch::ScheduledThreadPoolExecutor timers;
  const auto start = steady_clock::now();
  const auto now = [] { return steady_clock::now(); };
  CHECK(timers.submit([&] { return timers.schedule(2ms, now).get(); }).get() >= start + 2ms);
  CHECK(timers.submit([&] { return timers.schedule(1ms, timers, [] { return 1; }).get(); }).get() == 1);

  auto far = timers.schedule(1h, [] { return 2; });
  auto waiter = timers.submit([&] { far.wait(); });
  test::spin_until([&] { return timers.stats().active == 1; });
  CHECK(far.reschedule(1ms));
  waiter.get();
  CHECK(far.get() == 2);
}

namespace {

struct Sleeper {
  struct promise_type {
    static Sleeper get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Sleeper nap_until_cancelled(test::ManualTimers& t, std::vector<long>& woke) {
  try {
    for (;;) {
      co_await t.timers.sleep_for(2s);
      woke.push_back(t.seconds());
    }
  } catch (const filch::Cancelled&) {
    woke.push_back(-1);
  }
}

}  // namespace

TEST_CASE("a coroutine sleeps, and throws Cancelled when the pool goes") {
  std::vector<long> woke;
  {
    test::ManualTimers t;
    nap_until_cancelled(t, woke);
    t.clock.advance(5s);
  }
  CHECK(woke == std::vector<long>{2, 4, -1});
}

TEST_CASE("a timer that races with cancel and reschedule runs once or is cancelled") {
  for (const int threads : test::thread_counts) {
    std::atomic<int> ran{0};
    int cancelled = 0;
    filch::ScheduledThreadPoolExecutor timers{filch::presets::scheduled(threads)};
    std::vector<filch::ScheduledFuture<void>> futures;
    for (std::size_t i = 0; i < 3000; ++i) {
      futures.push_back(timers.schedule(i % 20 * 1us, [&] { ++ran; }));
      const auto& recent = futures[i - std::min<std::size_t>(i, 6)];
      if (i % 3 == 0) recent.reschedule(5us);
      if (i % 2 == 0 && recent.cancel()) ++cancelled;
    }
    for (auto& future : futures) future.wait();
    timers.wait_idle();
    CHECK(ran + cancelled == 3000);
    CHECK(timers.stats().cancelled == static_cast<std::uint64_t>(cancelled));
  }
}
