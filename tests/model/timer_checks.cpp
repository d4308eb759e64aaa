// A whole ScheduledThreadPoolExecutor.
#include <filch/manual_clock.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <memory>

#include "check.hpp"

namespace model::timers {

using namespace filch;
using namespace std::chrono_literals;

void let_a_slow_timer_wait_for_the_next() {
  ScheduledThreadPoolExecutor pool{{.core_threads = 2}};
  for (int round = 0; round < 2; ++round) {
    Latch started(2);
    const auto meet = [&] { started.count_down(), started.wait(); };
    const auto first = pool.schedule(choose(3) * 1ms, meet);
    const auto second = pool.schedule(choose(3) * 1ms, meet);
    first.wait(), second.wait();
  }
}

const Check watched{"a worker that takes a timer leaves another to watch the next deadline",
                    let_a_slow_timer_wait_for_the_next,
                    1'000,
                    {{"Parker::unpark", Step::wake}}};

void cancel_a_periodic_task() {
  ScheduledThreadPoolExecutor pool{{.core_threads = 2}};
  auto owner = std::make_unique<int>(0);
  Latch ran_twice(1);
  PeriodicTask task = pool.schedule_with_fixed_delay(0ms, 1us, [&, &runs = *owner] {
    if (++runs == 2) ran_twice.count_down();
  });
  ran_twice.wait();
  for (unsigned steps = choose(16); steps != 0; --steps) yield();
  task.cancel_and_wait();
  const int seen = *owner;  // Before runs(), which would order it by itself.
  expect(std::cmp_equal(task.runs(), seen));
  owner.reset();
}

const Check periodic{"each periodic run sees the one before, and none outlasts cancel_and_wait",
                     cancel_a_periodic_task,
                     1'000,
                     {{"FutureState::mark_ready", Step::update}}};

void stop_a_pool_with_a_periodic_task() {
  ScheduledThreadPoolExecutor pool;
  const PeriodicTask task = pool.schedule_with_fixed_delay(0ms, 1us, [] {});
  for (unsigned steps = choose(16); steps != 0; --steps) yield();
  pool.shutdown_now();
  expect(pool.await_termination() && task.done());
}

const Check stopped{"a periodic task that starts a run during shutdown_now does not go on",
                    stop_a_pool_with_a_periodic_task, 2'000};

void cancel_a_timer_as_it_falls_due() {
  ScheduledThreadPoolExecutor pool;
  int runs = 0;
  const auto timer = pool.schedule(choose(2) * 1ms, [&] { ++runs; });
  bool is_cancelled = false;
  in_parallel([&] { is_cancelled = timer.cancel(); }, [&] { pool.shutdown(), pool.await_termination(); });
  timer.wait();
  expect(runs == (is_cancelled ? 0 : 1));
}

const Check cancelled{"a timer runs or is cancelled, and either way its pool ends",
                      cancel_a_timer_as_it_falls_due, 2'000};

void move_a_manual_clock() {
  ManualClock clock;
  ScheduledThreadPoolExecutor pool{{.core_threads = 2, .clock = &clock}};
  int first_runs = 0;
  int second_runs = 0;
  bool is_cancelled = false;
  auto first = pool.schedule(1s, [&] { ++first_runs; });
  const auto second = pool.schedule(2s, [&] { ++second_runs; });
  in_parallel([&] { first.reschedule(0s), is_cancelled = second.cancel(); }, [&] { clock.advance(2s); });
  clock.advance(0s);
  expect(first_runs == 1 && second_runs == (is_cancelled ? 0 : 1));
}

const Check manual{"a manual clock waits for each run as timers are moved and cancelled", move_a_manual_clock,
                   1'000};

}  // namespace model::timers
