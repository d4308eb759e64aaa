#include <filch/manual_clock.hpp>
#include <filch/metrics.hpp>
#include <fstream>

#include "support/helpers.hpp"
#include "support/pools.hpp"
#include "support/shell.hpp"

using namespace std::chrono_literals;

namespace {

/// The value of one series, or -1.
double metric(const test::Pool& pool, const std::string& name, const std::string& more_labels = "") {
  const std::string text = filch::prometheus_text(pool);
  const std::string series = "\n" + name + "{name=\"test\"" + more_labels + "} ";
  const std::size_t place = text.find(series);
  return place == std::string::npos ? -1 : std::stod(text.substr(place + series.size()));
}

}  // namespace

TEST_CASE("metrics give every pool's counts and limits") {
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 1}.make({.capacity = 10});
    test::Stall stall(*pool, 1);
    auto failing = pool->submit([] { throw std::runtime_error("failed"); });
    pool->execute([] {});
    CHECK(metric(*pool, "executor_active_threads") == 1);
    CHECK(metric(*pool, "executor_queued_tasks") == 2);
    CHECK(metric(*pool, "executor_queue_remaining_tasks") == 8);
    CHECK(metric(*pool, "executor_pool_size_threads") == 1);
    CHECK(metric(*pool, "executor_pool_core_threads") == 1);
    stall.release();
    CHECK_THROWS(failing.get());
    pool->shutdown();
    CHECK_THROWS(pool->execute([] {}));
    pool->await_termination();
    CHECK(metric(*pool, "executor_submitted_tasks_total") == 4);
    CHECK(metric(*pool, "executor_completed_tasks_total") == 3);
    CHECK(metric(*pool, "executor_failed_tasks_total") == 1);
    CHECK(metric(*pool, "executor_rejected_tasks_total") == 1);
    CHECK(metric(*pool, "executor_seconds_count") == -1);
  }
}

TEST_CASE("histograms have each task's queue wait and run time") {
  for (const test::PoolKind kind : test::pool_kinds) {
    const auto pool = test::Shape{kind, 1}.make();
    filch::keep_histograms(*pool);
    test::Stall stall(*pool, 1);
    pool->execute([] {});
    pool->submit([] {});
    std::this_thread::sleep_for(4ms);  // What is to be measured.
    stall.release();
    pool->wait_idle();
    CHECK(metric(*pool, "executor_idle_seconds_count") == 3);
    CHECK(metric(*pool, "executor_idle_seconds_sum") >= 0.008);
    CHECK(metric(*pool, "executor_idle_seconds_bucket", ",le=\"0.003\"") <= 1);
    CHECK(metric(*pool, "executor_seconds_count") == 3);
    CHECK(metric(*pool, "executor_seconds_sum") >= 0.004);
  }
}

TEST_CASE("a timer's delay is not a queue wait, and its lateness is counted") {
  filch::ManualClock clock;
  filch::ScheduledThreadPoolExecutor timers{{.name = "test", .clock = &clock}};
  filch::keep_histograms(timers);
  const auto once = timers.schedule(1s, [] {});
  const auto periodic = timers.schedule_at_fixed_rate(2s, 1h, [] {});
  clock.jump(3s);
  CHECK(metric(timers, "executor_timer_lateness_seconds_sum") == 3);
  CHECK(metric(timers, "executor_timer_lateness_seconds_bucket", ",le=\"1\"") == 1);
  CHECK(metric(timers, "executor_timer_lateness_seconds_bucket", ",le=\"3\"") == 2);
  CHECK(metric(timers, "executor_idle_seconds_count") == 0);
}

TEST_CASE("a timed task can still be handed back, or learn why it was refused") {
  filch::ManualClock clock;
  test::ErrorLog errors;
  filch::ThreadPoolExecutor pool{{.core_threads = 1}};
  filch::keep_histograms(pool);
  test::Stall stall(pool, 1);
  bool has_run = false;
  pool.execute([&] { has_run = true; });
  pool.shutdown_now().at(0)();
  CHECK(has_run);

  filch::ScheduledThreadPoolExecutor timers{{.clock = &clock, .on_error = errors.handler()}};
  auto periodic = timers.schedule_at_fixed_rate(1s, 1s, [] {}, {.executor = pool});
  clock.advance(1s);
  CHECK(periodic.done());
  CHECK(errors.messages().size() == 1);
}

TEST_CASE("promtool accepts the metrics of pools with awkward and repeated names" *
          doctest::skip(test::run_command("command -v promtool").status != 0)) {
  filch::ThreadPoolExecutor threads{{.name = test::awkward_name}};
  filch::ScheduledThreadPoolExecutor timers{{.name = "twin"}};
  filch::ForkJoinPool forks{{.name = "twin"}};
  filch::keep_histograms(threads);
  filch::keep_histograms(timers);
  threads.submit([] {}).get();
  timers.schedule(0s, [] {}).get();
  const std::string text = filch::prometheus_text({threads, timers, forks});
  CHECK(text.find("executor_steals_tasks_total{name=\"twin#2\"} 0\n") != std::string::npos);

  const test::ScratchFile file;
  std::ofstream(file.path) << text;
  const test::Output verdict = test::run_command("promtool check metrics <'" + file.path + "'");
  CHECK(verdict.text == "");
  CHECK(verdict.status == 0);
}
