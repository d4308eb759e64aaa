// What becomes of timers when their pool shuts down, is destroyed or is inherited.
#include <sys/wait.h>
#include <unistd.h>

#include "support/timers.hpp"

using namespace std::chrono_literals;

TEST_CASE("by default shutdown cancels periodic tasks, and one-shots still run when due") {
  test::ManualTimers t;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [] {});
  auto timer = t.timers.schedule(5s, [&] { return t.seconds(); });
  t.timers.shutdown();
  CHECK(task.done());
  CHECK_THROWS_AS(t.timers.schedule(1s, [] {}), filch::RejectedExecution);
  CHECK(t.timers.state() == filch::RunState::draining);
  t.clock.advance(9s);
  CHECK(timer.get() == 5);
  CHECK(t.timers.await_termination());
  CHECK(task.runs() == 0);
}

TEST_CASE("the after-shutdown options turn both defaults around") {
  test::Turnpike busy;
  test::ManualTimers t({.run_delayed_after_shutdown = false, .run_periodic_after_shutdown = true});
  t.timers.execute([&] { busy.pass(); });
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [] {});
  auto due = t.timers.schedule(0s, [] { return 1; });
  auto undue = t.timers.schedule(5s, [] {});
  t.timers.shutdown();
  CHECK_THROWS_AS(undue.get(), filch::Cancelled);
  CHECK(!due.reschedule(1h));
  busy.open();
  t.clock.advance(3s);
  CHECK(due.get() == 1);
  CHECK(task.runs() == 3);
  task.cancel();
  CHECK(t.timers.await_termination());
}

TEST_CASE("cancelling the last timer lets a pool that is shut down terminate") {
  filch::ScheduledThreadPoolExecutor timers;
  auto timer = timers.schedule(1h, [] {});
  timers.wait_idle();
  timers.shutdown();
  CHECK(!timers.await_termination(0s));
  timer.cancel();
  CHECK(timers.await_termination());
}

TEST_CASE("the destructor cancels what is not yet due, and the handles outlive it") {
  filch::ScheduledFuture<int> due;
  filch::ScheduledFuture<void> undue;
  filch::PeriodicTask task;
  {
    filch::ScheduledThreadPoolExecutor timers{{.run_periodic_after_shutdown = true}};
    undue = timers.schedule(1h, [] {});
    task = timers.schedule_at_fixed_rate(1h, 1h, [] {});
    timers.execute([&] { task.wait(); });
    due = timers.schedule(0s, [] { return 1; });
  }
  CHECK(due.get() == 1);
  CHECK(undue.delay() == 0s);
  CHECK(!undue.reschedule(1s));
  CHECK_THROWS_AS(undue.get(), filch::Cancelled);
  CHECK(task.done());
}

TEST_CASE("shutdown_now hands back timers in deadline order, and they can still be run") {
  test::ManualTimers t;
  std::string order;
  auto third = t.timers.schedule(3s, [&] { order += '3'; });
  const auto task = t.timers.schedule_at_fixed_rate(2s, 1s, [&] { order += '2'; });
  t.timers.schedule_at(t.clock.wall_now() + 1s, [&] { order += '1'; });
  t.timers.schedule(1s, [] {}).cancel();
  third.reschedule(4s);
  std::vector<filch::Task> left = t.timers.shutdown_now();
  CHECK(t.timers.await_termination());
  for (filch::Task& handed_back : left) handed_back();
  CHECK(order == "123");
  CHECK(third.ready());
  CHECK(task.done());
  CHECK(t.timers.stats().cancelled == 4);
}

TEST_CASE("the failure of a timer that was handed back, and that nobody reads, is reported once") {
  test::ManualTimers t;
  const auto task = t.timers.schedule_at_fixed_rate(1s, 1s, [] { throw std::runtime_error("periodic"); });
  t.timers.schedule(2s, [] { throw std::runtime_error("one-shot"); });
  for (filch::Task& handed_back : t.timers.shutdown_now()) handed_back();
  CHECK(t.errors.messages() == std::vector<std::string>{"periodic", "one-shot"});
}

TEST_CASE("shutdown_now ends the wait of a worker for a timer") {
  test::ManualTimers t;
  auto waiter = t.timers.schedule(1s, [&] { t.timers.schedule(1h, [] {}).then([] {}).get(); });
  t.clock.advance(1s);
  const std::vector<filch::Task> left = t.timers.shutdown_now();
  CHECK_THROWS_AS(waiter.get(), filch::Cancelled);
}

TEST_CASE("a shutdown during a periodic run lets the run finish, and starts no other") {
  test::Turnpike run;
  test::ManualTimers t;
  const auto task = t.timers.schedule_at_fixed_rate(0s, 1s, [&] { run.pass(); });
  run.await_arrival();
  t.timers.shutdown();
  CHECK(!task.done());
  run.open();
  CHECK(t.timers.await_termination(1h));
  CHECK(task.done());
  CHECK(task.runs() == 1);
}

TEST_CASE("a timer may destroy its own pool, which cancels the later ones") {
  filch::ManualClock clock;
  auto timers =
      std::make_unique<filch::ScheduledThreadPoolExecutor>(filch::ScheduledOptions{.clock = &clock});
  auto later = timers->schedule(1h, [] {});
  auto destroyer = timers->schedule(1s, [&] { timers.reset(); });
  clock.advance(1s);
  destroyer.get();
  CHECK_THROWS_AS(later.get(), filch::Cancelled);
}

TEST_CASE("a periodic run on another executor may destroy the scheduled pool") {
  test::Turnpike run;
  filch::ThreadPoolExecutor pool{filch::presets::single()};
  auto timers = std::make_unique<filch::ScheduledThreadPoolExecutor>();
  const auto body = [&] {
    run.pass();
    timers.reset();
  };
  const auto task = timers->schedule_at_fixed_rate(0s, 1ms, body, {.executor = pool});
  run.open();
  task.wait();
  CHECK(task.runs() == 1);
}

TEST_CASE("in the child of a fork, cancelling an inherited timer destroys its callable") {
  filch::ScheduledThreadPoolExecutor timers;
  const auto capture = std::make_shared<int>();
  auto timer = timers.schedule(1h, [capture] {});
  timers.shutdown();
  const pid_t child = fork();
  if (child == 0) _exit(timer.cancel() && capture.use_count() == 1 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("in the child of a fork, inherited timers throw and their destructors return") {
  std::optional<filch::ScheduledThreadPoolExecutor> timers(std::in_place);
  auto timer = timers->schedule(1h, [] {});
  auto task = timers->schedule_at_fixed_rate(1h, 1h, [] {});
  const pid_t child = fork();
  if (child == 0) {
    const auto is_refused = [](const std::function<void()>& use) {
      return test::message_of(use).ends_with("forked process");
    };
    const bool all_refused = is_refused([&] { timers->schedule(1s, [] {}); }) &&
                             is_refused([&] { timer.reschedule(1s); }) && is_refused([&] { task.cancel(); });
    task = {};
    timers.reset();
    _exit(all_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
