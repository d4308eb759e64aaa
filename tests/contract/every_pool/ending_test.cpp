// Nothing is lost: each task ends in one way, and each failure is seen once.
#include <unistd.h>

#include <cstdio>

#include "rig.hpp"

namespace test {

TEST_CASE("execute and submit run each task once, from any number of threads") {
  for_each_pool([](Rig& rig) {
    std::vector<int> runs(4000);
    {
      std::vector<std::jthread> producers;
      for (std::size_t first = 0; first < 4; ++first) {
        producers.emplace_back([&, first] {
          for (std::size_t index = first; index < runs.size(); index += 4) {
            const auto task = [&runs, index] { ++runs[index]; };
            first % 2 == 0 ? rig.pool->execute(task) : static_cast<void>(rig.pool->submit(task));
          }
        });
      }
    }
    rig.pool->wait_idle();
    CHECK(std::ranges::count(runs, 1) == 4000);
  });
}

TEST_CASE("a task may be move-only, take a stop token, and return a move-only value or a reference") {
  for_each_pool([](Rig& rig) {
    int seen = 0;
    rig.pool->execute([&, owned = std::make_unique<int>(1)](const std::stop_token& stop) {
      if (!stop.stop_requested()) seen = *owned;
    });
    rig.pool->wait_idle();
    CHECK(
        *rig.pool->submit([owned = std::make_unique<int>(2)]() mutable { return std::move(owned); }).get() ==
        2);
    CHECK(rig.pool->submit([&]() -> int& { return seen; }).get() == 1);
    CHECK(rig.pool->submit(seven).get() == 7);
  });
}

TEST_CASE("while submissions race with shutdown, a task runs or is handed back unless its submission threw") {
  for_each_pool([](Rig& rig) {
    for (int round = 0; round < 10; ++round) {
      rig.remake({});
      std::atomic<std::size_t> accepted = 0;
      std::atomic<std::size_t> ran = 0;
      const auto produce = [&] {
        while (!rejection_of([&] { rig.pool->execute([&] { ++ran; }); })) {
          if (++accepted % 64 == 0) std::this_thread::yield();
        }
      };
      std::vector<filch::Task> left;
      {
        const std::jthread producers[]{std::jthread(produce), std::jthread(produce)};
        spin_until([&] { return accepted > 20; });
        round % 2 == 0 ? rig.pool->shutdown() : static_cast<void>(left = rig.pool->shutdown_now());
      }
      CHECK(rig.pool->await_termination());
      CHECK(ran + left.size() == accepted);
      CHECK(adds_up(rig.pool->stats()));
    }
  });
}

TEST_CASE("a task that is handed back completes its future when run, and cancels it when destroyed") {
  for_each_pool([](Rig& rig) {
    for (const bool run : {true, false}) {
      rig.remake({});
      const Stall stall(*rig.pool, rig.threads);
      filch::Future<int> future = rig.pool->submit(seven);
      std::vector<filch::Task> left = rig.pool->shutdown_now();
      REQUIRE(left.size() == 1);
      CHECK_FALSE(future.ready());
      if (run) {
        rig.shape.make()->execute(std::move(left[0]));
        CHECK(future.get() == 7);
      } else {
        left.clear();
        CHECK_THROWS_AS(future.get(), filch::Cancelled);
      }
    }
  });
}

TEST_CASE("destroying a future neither waits nor cancels") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    rig.pool->submit(seven);
    stall.release();
    rig.pool->wait_idle();
    CHECK(rig.pool->stats().completed == rig.threads + 1);
  });
}

TEST_CASE("a failure goes to the future's reader, or else once to on_error") {
  for_each_pool([](Rig& rig) {
    CHECK_THROWS_WITH(rig.pool->submit(boom).get(), "boom");
    CHECK(rig.reported().empty());

    rig.pool->execute(boom);
    CHECK(rig.reported() == Messages{"boom"});

    rig.pool->submit(boom).wait();
    CHECK(rig.reported().size() == 2);

    Stall stall(*rig.pool, rig.threads);
    rig.pool->submit(boom);
    stall.release();
    CHECK(rig.reported().size() == 3);

    for (int race = 0; race < 200; ++race) rig.pool->submit(boom);
    CHECK(rig.reported().size() == 203);
  });
}

TEST_CASE("Cancelled is a failure like any other unless a stop was requested") {
  for_each_pool([](Rig& rig) {
    const auto gives_up = [] { throw filch::Cancelled(); };
    rig.pool->execute(gives_up);
    rig.pool->submit(gives_up);
    CHECK(rig.reported().size() == 2);

    std::latch started(1);
    const auto obeys = [&](const std::stop_token& stop) {
      started.count_down();
      await_stop(stop);
      throw filch::Cancelled();
    };
    const filch::Canceller canceller = rig.pool->submit(obeys).canceller();
    started.wait();
    canceller.cancel();
    CHECK(rig.reported().size() == 2);
    CHECK(rig.pool->stats().cancelled == 1);
  });
}

TEST_CASE("a worker lives on whatever type was thrown") {
  for_each_pool([](Rig& rig) {
    for (int task = 0; task < 20; ++task) rig.pool->execute([] { throw 42; });
    CHECK(rig.reported().size() == 20);
    CHECK_THROWS_AS(rig.pool->submit([] { throw 'x'; }).get(), char);
    CHECK(rig.pool->stats().largest_threads <= rig.threads);
  });
}

TEST_CASE("with no on_error, a failure is one line on stderr") {
  std::FILE* capture = std::tmpfile();
  const int original = dup(STDERR_FILENO);
  dup2(fileno(capture), STDERR_FILENO);
  for (const PoolKind kind : pool_kinds) {
    Shape{kind, 1}.make({.name = "io"})->execute([] { throw std::runtime_error("two\nlines"); });
  }
  dup2(original, STDERR_FILENO);
  close(original);
  std::string text(1000, '\0');
  std::rewind(capture);
  text.resize(std::fread(text.data(), 1, text.size(), capture));
  std::fclose(capture);
  const std::string line = "filch: unhandled failure in pool 'io': two lines\n";
  CHECK(text == line + line + line);
}

TEST_CASE("a task ends in order: body, captures destroyed, after-hook, future ready") {
  for_each_pool([](Rig& rig) {
    Messages events;
    filch::Future<int> future;
    std::latch submitted(1);
    const auto after = [&](const std::exception_ptr& error) {
      submitted.wait();
      events.push_back("after " + filch::detail::describe(error) + (future.ready() ? ", too late" : ""));
    };
    rig.remake({.hooks = {.before_task = [&] { events.emplace_back("before"); }, .after_task = after}});
    future = rig.pool->submit([&, capture = on_destruction([&] { events.emplace_back("captures"); })] {
      events.emplace_back("body");
      return boom();
    });
    submitted.count_down();
    future.wait();
    CHECK(events == Messages{"before", "body", "captures", "after boom"});
    CHECK_THROWS(future.get());
  });
}

TEST_CASE("a result is destroyed with its future, whoever else still refers to the task") {
  for_each_pool([](Rig& rig) {
    const auto result = std::make_shared<int>();
    const auto share = [&] { return std::shared_ptr(result); };
    const filch::Canceller of_dropped = rig.pool->submit(share).canceller();
    rig.pool->wait_idle();
    CHECK(result.use_count() == 1);

    auto future = rig.pool->submit(share);
    const filch::Canceller of_ready = future.canceller();
    future.wait();
    future = {};
    CHECK(result.use_count() == 1);
  });
}

TEST_CASE("stats count each way that a task can end, and what is queued and running") {
  for_each_pool([](Rig& rig) {
    const auto threads = static_cast<std::uint64_t>(rig.threads);
    CHECK(rig.pool->stats().threads == 0);
    Stall stall(*rig.pool, rig.threads);
    rig.pool->execute(seven);
    rig.pool->execute(boom);
    rig.pool->submit(boom);
    rig.pool->submit(never_runs).cancel();
    filch::Stats stats = rig.pool->stats();
    CHECK(stats.queued == 3);
    CHECK(stats.active == threads);
    CHECK(stats.threads == threads);

    rig.pool->shutdown();
    CHECK_THROWS(rig.pool->execute(never_runs));
    stall.release();
    CHECK(rig.pool->await_termination());
    stats = rig.pool->stats();
    CHECK(adds_up(stats));
    CHECK(stats.completed == threads + 1);
    CHECK(stats.failed == 2);
    CHECK(stats.cancelled == 1);
    CHECK(stats.rejected == 1);
    CHECK(stats.threads == 0);
    CHECK(stats.largest_threads == threads);
  });
}

TEST_CASE("counters only rise while tasks come and go") {
  for_each_pool([](Rig& rig) {
    const std::jthread producer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        rig.pool->submit(seven).cancel();
        rig.pool->submit(seven).wait();
      }
    });
    bool rose = true;
    for (filch::Stats before; before.submitted < 500; std::this_thread::yield()) {
      const filch::Stats now = rig.pool->stats();
      rose = rose && now.submitted >= before.submitted && now.completed >= before.completed &&
             now.cancelled >= before.cancelled && now.submitted >= now.completed + now.cancelled;
      before = now;
    }
    CHECK(rose);
  });
}

}  // namespace test
