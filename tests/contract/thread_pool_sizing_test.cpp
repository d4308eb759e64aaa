// A ThreadPoolExecutor's options, and how its threads come and go.
#include <cmath>

#include "support/thread_pool.hpp"

namespace sizing_test {

using namespace filch;
using namespace test;
using namespace std::chrono_literals;

TEST_CASE("a bad option is refused by name and value") {
  const auto refuses = [](const ThreadPoolOptions& options, const char* text) {
    CHECK_THROWS_WITH_AS(ThreadPoolExecutor{options}, doctest::Contains(text), std::invalid_argument);
  };
  refuses({.core_threads = -1}, "core_threads = -1");
  refuses({.max_threads = 0}, "max_threads = 0");
  refuses({.core_threads = 3, .max_threads = 2}, "max_threads = 2");
  refuses({.keep_alive = -1s}, "keep_alive = -1");
  refuses({.keep_alive = 1s * NAN}, "keep_alive = NaN");
  refuses({.keep_alive = 0s, .core_threads_time_out = true}, "keep_alive = 0");
  refuses({.queue = WorkQueue::bounded(0)}, "capacity = 0");
  refuses({.queue = WorkQueue::priority(-5)}, "capacity = -5");
  refuses({.queue = WorkQueue::custom(1, nullptr)}, "queue = custom");
  refuses({.queue = WorkQueue::custom(1, [] { return nullptr; })}, "queue = custom");
  refuses({.queue = WorkQueue::handoff(), .rejection = Rejection::discard_oldest()},
          "rejection = discard_oldest");
  refuses({.rejection = Rejection::custom(nullptr)}, "rejection = custom");
  refuses({.rejection = Rejection::block_for(1s * NAN)}, "NaN");
  refuses({.thread_factory = nullptr}, "thread_factory = empty");
  refuses({.max_threads = 2, .serial = true}, "max_threads = 2");
  refuses({.queue = WorkQueue::priority(1), .serial = true}, "queue = priority");
  refuses({.queue = WorkQueue::unordered(1), .serial = true}, "queue = unordered");
  refuses({.queue = newest_first(1), .serial = true}, "queue = custom");
  refuses({.serial = true, .rejection = Rejection::caller_runs()}, "rejection = caller_runs");
}

TEST_CASE("a bad live change is refused and changes nothing") {
  ThreadPoolExecutor pool{presets::single()};
  CHECK_THROWS_AS(pool.resize(1, 2), std::invalid_argument);
  CHECK_THROWS_AS(pool.resize(1, 0), std::invalid_argument);
  CHECK_THROWS_AS(pool.set_rejection(Rejection::caller_runs()), std::invalid_argument);
  CHECK_THROWS_AS(pool.set_queue_capacity(0), std::invalid_argument);
  pool.set_keep_alive(0s);
  CHECK_THROWS_AS(pool.set_core_threads_time_out(true), std::invalid_argument);
  const ThreadPoolOptions options = pool.options();
  CHECK(options.max_threads == 1);
  CHECK(options.rejection.kind() == Rejection::Kind::block);
  CHECK(options.queue.capacity() == 65'536);
  CHECK(options.keep_alive.get() == 0s);
  CHECK_FALSE(options.core_threads_time_out);
  CHECK_THROWS_AS(ThreadPoolExecutor{presets::cached()}.set_queue_capacity(1), std::invalid_argument);
}

TEST_CASE("the thread counts that are left out follow those that are given") {
  const auto bounds = [](const ThreadPoolOptions& given) {
    const ThreadPoolOptions options = ThreadPoolExecutor{given}.options();
    return std::pair<std::int64_t, std::int64_t>(options.core_threads, options.max_threads);
  };
  using Bounds = std::pair<std::int64_t, std::int64_t>;
  CHECK(bounds({}) == Bounds(available_cores(), available_cores()));
  CHECK(bounds({.core_threads = 0}) == Bounds(0, 1));
  CHECK(bounds({.core_threads = std::size_t{300}}) == Bounds(300, 300));
  CHECK(bounds({.max_threads = 1}) == Bounds(1, 1));
  CHECK(bounds({.serial = true}) == Bounds(1, 1));
  CHECK(bounds(presets::fixed(4)) == Bounds(4, 4));
  CHECK(bounds(presets::cached()) == Bounds(0, 512));
}

TEST_CASE("the presets are bounded, and make producers wait") {
  for (const ThreadPoolOptions& options : {presets::fixed(4), presets::single(), presets::cached()}) {
    CHECK(options.queue.capacity() <= 65'536);
    CHECK(options.rejection.kind() == Rejection::Kind::block);
  }
  CHECK(presets::single().serial);
  CHECK(presets::cached().queue.kind() == WorkQueue::Kind::handoff);
}

TEST_CASE("idle threads retire down to core, and to zero once core threads time out") {
  ThreadPoolExecutor pool{
      {.core_threads = 2, .max_threads = 6, .keep_alive = 1h, .queue = WorkQueue::handoff()}};
  Stall(pool, 6).open();
  pool.wait_idle();
  CHECK(pool.stats().threads == 6);
  pool.set_keep_alive(1ms);
  await_threads(pool, 2);
  // The retired threads are still joining each other. A pool that polled would never fall quiet.
  test::spin_until([] {
    const long before = sleeps();
    std::this_thread::sleep_for(30ms);
    return sleeps() - before <= 2;
  });
  CHECK(pool.stats().threads == 2);
  pool.set_core_threads_time_out(true);
  await_threads(pool, 0);
  CHECK(pool.submit([] { return 7; }).get() == 7);
}

TEST_CASE("the last thread never retires from under a task") {
  ThreadPoolExecutor pool{{.core_threads = 0, .keep_alive = 0s, .serial = true}};
  int ran = 0;
  for (int i = 0; i < 1000; ++i) {
    // The pauses straddle the moment at which the worker stops spinning.
    const auto end = std::chrono::steady_clock::now() + i * 150ns;
    spin_until([&] { return std::chrono::steady_clock::now() > end; });
    REQUIRE(pool.submit([&] { return ran++; }).get() == i);
  }
}

TEST_CASE("tasks that were handed back keep no idle worker from retiring") {
  ThreadPoolExecutor pool{
      {.core_threads = 0, .max_threads = 2, .keep_alive = 0s, .growth = Growth::threads_first}};
  const Stall last(pool);
  Stall first(pool);
  for (int i = 0; i < 3; ++i) pool.execute(do_nothing);
  CHECK(pool.shutdown_now().size() == 3);
  first.open();
  await_threads(pool, 1);
}

TEST_CASE("a trickle of work lets all but the most recently idle worker retire") {
  ThreadPoolExecutor pool{
      {.core_threads = 0, .max_threads = 8, .keep_alive = 50ms, .queue = WorkQueue::handoff()}};
  Stall(pool, 8).open();
  pool.wait_idle();
  int tasks = 0;
  for (; pool.stats().threads > 1 && tasks < 2000; ++tasks) {
    pool.submit(do_nothing).get();
    std::this_thread::sleep_for(1ms);
  }
  CHECK(tasks < 2000);
}

TEST_CASE("raising core starts threads for queued work, and no more") {
  ThreadPoolExecutor pool{{.core_threads = 1}};
  const Stall stall(pool);
  for (int i = 0; i < 3; ++i) pool.execute(stall.task());
  pool.resize(8, 8);
  stall.await_held(4);
  CHECK(pool.stats().threads == 4);
  CHECK(pool.prestart_core_threads() == 4);
}

TEST_CASE("lowering max retires idle workers at once, and busy ones after their task") {
  ThreadPoolExecutor pool{{.core_threads = 6}};
  pool.prestart_core_threads();
  Stall first(pool, 4);
  pool.resize(1, 1);
  await_threads(pool, 4);
  const Stall second;
  for (int i = 0; i < 4; ++i) pool.execute(second.task());
  first.open();
  second.await_held(1);
  await_threads(pool, 1);
  CHECK(pool.stats().queued == 3);
}

TEST_CASE("shrinking the queue drops nothing, and refuses until it has drained") {
  ThreadPoolExecutor pool{{.core_threads = 1, .queue = WorkQueue::unbounded()}};
  Stall stall(pool);
  for (int i = 0; i < 10; ++i) pool.execute(do_nothing);
  pool.set_queue_capacity(2);
  CHECK_FALSE(pool.try_execute(do_nothing));
  stall.open();
  pool.wait_idle();
  CHECK(pool.stats().completed == 11);
  CHECK(pool.options().queue.kind() == WorkQueue::Kind::bounded);
}

TEST_CASE("on a serial pool, a task that waits for a later one gets an error") {
  ThreadPoolExecutor pool{presets::single()};
  CHECK_THROWS_AS(pool.submit([&] { pool.submit(do_nothing).get(); }).get(), std::logic_error);
}

}  // namespace sizing_test
