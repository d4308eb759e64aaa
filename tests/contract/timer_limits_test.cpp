// Bad arguments, limits, failures of the machine, memory and wake-ups.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "support/allocations.hpp"
#include "support/timers.hpp"

using namespace std::chrono_literals;

TEST_CASE("bad timer arguments are refused by name, and leave the other timers alone") {
  test::ManualTimers t;
  auto other = t.timers.schedule(1s, [] {});
  const std::chrono::duration<double> nan(NAN);
  const auto nothing = [] {};
  CHECK_THROWS_WITH_AS(t.timers.schedule(nan, nothing), "filch: delay = NaN: must be a number",
                       std::invalid_argument);
  CHECK_THROWS_WITH(other.reschedule(nan), "filch: delay = NaN: must be a number");
  CHECK_THROWS_WITH(t.timers.schedule_at_fixed_rate(0s, 0s, nothing).detach(),
                    "filch: period = 0ns: must be more than zero");
  CHECK_THROWS_WITH(t.timers.schedule_at_fixed_rate(0s, nan, nothing).detach(),
                    "filch: period = NaN: must be a number");
  CHECK_THROWS_WITH(t.timers.schedule_with_fixed_delay(0s, -1ns, nothing).detach(),
                    "filch: delay = -1ns: must be more than zero");
  CHECK_THROWS_WITH(t.timers.schedule_at_fixed_rate(0s, 1s, nothing, {.jitter = -1ns}).detach(),
                    "filch: jitter = -1ns: must not be negative");
  CHECK_THROWS_WITH(t.timers.schedule_recurring({}, nothing).detach(),
                    "filch: next = empty: must be callable");
  CHECK_THROWS_WITH(test::ManualTimers({.core_threads = -1}), "filch: core_threads = -1: must be at least 0");
  CHECK_THROWS_WITH(test::ManualTimers({.max_pending = 0}), "filch: max_pending = 0: must be at least 1");
  t.clock.advance(1s);
  CHECK(other.ready());
  CHECK(t.timers.stats().submitted == 1);
}

TEST_CASE("past max_pending scheduling is rejected, and a cancelled task frees its place") {
  test::Turnpike busy;
  test::ManualTimers t({.max_pending = 3});
  t.timers.execute([&] { busy.pass(); });
  busy.await_arrival();
  const auto nothing = [] {};
  auto timer = t.timers.schedule(1s, nothing);
  auto plain = t.timers.submit(nothing);
  auto task = t.timers.schedule_at_fixed_rate(1s, 1s, nothing);
  for (int round = 0; round < 3; ++round) {
    CHECK_THROWS_WITH_AS(t.timers.schedule(1s, nothing), "filch: task rejected: pool 'timers' is full",
                         filch::RejectedExecution);
    CHECK_THROWS_AS(t.timers.execute(nothing), filch::RejectedExecution);
    CHECK(timer.reschedule(2s));
    timer.cancel();
    plain.cancel();
    task.cancel();
    timer = t.timers.schedule(1s, nothing);
    plain = t.timers.submit(nothing);
    task = t.timers.schedule_at_fixed_rate(1s, 1s, nothing);
  }
  busy.open();
  t.clock.advance(3s);
  CHECK(timer.ready());
  CHECK(task.runs() == 3);
}

TEST_CASE("very many timers, most of them cancelled, leave the rest in order") {
  constexpr std::size_t count = 160'000;
  std::vector<std::size_t> fired;
  std::vector<filch::ScheduledFuture<void>> futures;
  test::ManualTimers t;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t rank = i * 7919 % count;
    futures.push_back(t.timers.schedule(1s + 1ms * rank, [&fired, rank] { fired.push_back(rank); }));
  }
  std::size_t cancelled = 0;
  for (std::size_t i = 0; i < count; ++i)
    cancelled += i % 10 != 0 && futures[i * 6007 % count].cancel() ? 1U : 0U;
  t.clock.jump(1h);
  CHECK(cancelled == count / 10 * 9);
  CHECK(fired.size() == count / 10);
  CHECK(std::ranges::is_sorted(fired));
  CHECK(t.timers.stats().cancelled == cancelled);
}

TEST_CASE("without a thread a timer is rejected, and the pool recovers with its factory") {
  bool works = false;
  const auto factory = [&](const filch::ThreadSpec& spec, filch::Task body) {
    if (!works) throw std::runtime_error("no threads today");
    return filch::Thread(spec, std::move(body));
  };
  filch::ScheduledThreadPoolExecutor timers{{.core_threads = 2, .thread_factory = factory}};
  CHECK(test::message_of([&] { timers.schedule(0s, [] {}); }).ends_with("no threads today"));
  works = true;
  timers.schedule(0s, [] {}).get();
  works = false;
  timers.schedule(0s, [] {}).get();
  CHECK(timers.stats().rejected == 1);
}

TEST_CASE("a timer that was accepted while the only thread failed to start is rejected, not stranded") {
  filch::ScheduledFuture<void> inner;
  filch::ScheduledThreadPoolExecutor* self = nullptr;
  const auto factory = [&](const filch::ThreadSpec& /*spec*/, filch::Task /*body*/) {
    inner = self->schedule(0s, [] {});
    return filch::Thread();
  };
  filch::ScheduledThreadPoolExecutor timers{{.thread_factory = factory}};
  self = &timers;
  CHECK_THROWS_AS(timers.schedule(0s, [] {}), filch::RejectedExecution);
  CHECK_THROWS_AS(inner.get(), filch::RejectedExecution);
}

TEST_CASE("whichever allocation fails, a timer either throws and never runs, or runs") {
  for (std::int64_t n = 1;; ++n) {
    int accepted = 0;
    std::atomic<int> ran{0};
    bool has_struck = false;
    const auto count = [&] { ++ran; };
    test::ManualTimers t;
    filch::PeriodicTask task;
    const std::array<std::function<void()>, 5> calls{
        [&] { t.timers.schedule(1s, count); }, [&] { t.timers.schedule_at(t.clock.wall_now() + 1s, count); },
        [&] { t.timers.schedule(1s, t.timers, count); },
        [&] { task = t.timers.schedule_at_fixed_rate(1s, 1h, count); }, [&] { t.timers.execute(count); }};
    {
      const test::FailingAllocation failing(n);
      for (const auto& call : calls) {
        try {
          call();
          ++accepted;
        } catch (const std::exception&) {
        }
      }
      has_struck = failing.struck();
    }
    t.clock.advance(1s);
    t.timers.wait_idle();
    CHECK(ran == accepted);
    CHECK(accepted >= 4);
    if (!has_struck) break;
  }
}

TEST_CASE("a periodic task needs no memory to go on") {
  filch::ScheduledThreadPoolExecutor timers;
  const auto task = timers.schedule_at_fixed_rate(0s, 1us, [] {});
  const std::int64_t before = test::allocations();
  test::spin_until([&] { return task.runs() >= 1000; });
  CHECK(test::allocations() == before);
}

TEST_CASE("a pending timer with a small callable takes at most 128 bytes, and gives them back") {
  constexpr int count = 20'000;
  test::ManualTimers t;
  t.timers.schedule(0s, [] {}).get();
  const std::int64_t before = test::live_bytes();
  for (int i = 0; i < count; ++i)
    t.timers.schedule(1s, [captures = std::array<void*, 3>{}] { (void)captures; });
  CHECK((test::live_bytes() - before) / count <= 128);
  t.clock.advance(1s);
  test::spin_until([&] { return test::live_bytes() - before < 32'000; });
}

TEST_CASE("scheduling, rescheduling and cancelling without end keeps memory flat") {
  test::Turnpike busy;
  test::ManualTimers t;
  t.timers.execute([&] { busy.pass(); });
  const auto nothing = [] {};
  std::vector<filch::ScheduledFuture<void>> window(100);
  const auto kept = t.timers.schedule(1s, nothing);
  const std::int64_t before = test::live_bytes();
  for (std::size_t i = 0; i < 10'000; ++i) {
    auto& timer = window[i * 37 % window.size()];
    if (timer.valid()) timer.cancel();
    timer = t.timers.schedule(1h, nothing);
    kept.reschedule(1s);
    t.timers.submit(nothing).cancel();
    t.timers.schedule_at_fixed_rate(1h, 1h, nothing).cancel();
  }
  CHECK(test::live_bytes() - before < 64'000);
  busy.open();
}

TEST_CASE("with its timers an hour away, a pool makes no wake-ups") {
  filch::ScheduledThreadPoolExecutor steady{{.name = "asleep", .core_threads = 2}};
  filch::ScheduledThreadPoolExecutor wall{{.name = "asleep", .core_threads = 2}};
  wall.schedule_at(std::chrono::system_clock::now() + 30min, [] {});
  for (auto* timers : {&steady, &wall}) {
    timers->schedule(1h, [] {});
    timers->schedule(1ms, [] {}).get();
  }
  // Each of these files starts with the nanoseconds that its thread has run for.
  const auto run_times = [] {
    std::vector<std::string> times;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(thread.path() / "comm") >> name;
      if (name.starts_with("asleep")) std::ifstream(thread.path() / "schedstat") >> times.emplace_back();
    }
    return times;
  };
  // A pool that polls, even once a second, never gets through this.
  test::spin_until([&] {
    std::this_thread::sleep_for(10ms);
    const std::vector<std::string> before = run_times();
    std::this_thread::sleep_for(1100ms);
    return run_times() == before;
  });
  CHECK(run_times().size() == 4);
  CHECK(!run_times().front().empty());
}

TEST_CASE("very many timers keep their own results, and outlive their pool") {
  constexpr int count = 200'000;
  std::vector<filch::ScheduledFuture<int>> futures;
  {
    test::ManualTimers t;
    for (int i = 0; i < count; ++i)
      futures.push_back(t.timers.schedule(i % 100 == 0 ? 1s : 1h, [i] { return i; }));
    // Freed memory is used again.
    for (int i = count / 2 + 1; i < count; i += 100) {
      auto& future = futures[static_cast<std::size_t>(i)];
      future.cancel();
      future = {};
      future = t.timers.schedule(1s, [i] { return i; });
    }
    t.clock.advance(1s);
  }
  int right = 0;
  for (int i = 0; i < count; ++i) {
    const bool was_due = i % 100 == 0 || (i > count / 2 && i % 100 == 1);
    auto& future = futures[static_cast<std::size_t>(i)];
    right += static_cast<int>(was_due ? future.get() == i : future.ready());
  }
  CHECK(right == count);
}
