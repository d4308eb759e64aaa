// Which tasks a ThreadPoolExecutor accepts, and when it starts a thread for one.
#include <future>
#include <latch>

#include "support/allocations.hpp"
#include "support/thread_pool.hpp"

namespace admission_test {

using namespace filch;
using namespace test;

TEST_CASE("below core, a task starts a thread even if others are idle") {
  ThreadPoolExecutor pool{{.core_threads = 3}};
  CHECK(pool.stats().threads == 0);
  for (const unsigned expected : {1U, 2U, 3U, 3U}) {
    pool.submit(do_nothing).get();
    CHECK(pool.stats().threads == expected);
  }
}

TEST_CASE("queue_first fills the queue, then grows, then rejects") {
  with_each_queue(2, [](const WorkQueue& queue) {
    ThreadPoolExecutor pool{{.core_threads = 1, .max_threads = 3, .queue = queue}};
    const Stall stall;
    for (const unsigned expected : {1U, 1U, 1U, 2U, 3U}) {
      pool.execute(stall.task());
      CHECK(pool.stats().threads == expected);
    }
    CHECK(refusal_of([&] { pool.execute(do_nothing); }) == RejectReason::saturated);
    CHECK(pool.stats().queued == 2);
  });
}

TEST_CASE("threads_first uses an idle thread, then grows, then queues, then rejects") {
  ThreadPoolExecutor pool{
      {.core_threads = 1, .max_threads = 3, .queue = WorkQueue::bounded(2), .growth = Growth::threads_first}};
  for (int i = 0; i < 100; ++i) pool.submit(do_nothing).get();
  const Stall stall;
  for (const unsigned expected : {1U, 2U, 3U, 3U, 3U}) {
    pool.execute(stall.task());
    CHECK(pool.stats().threads == expected);
  }
  stall.await_held(3);
  CHECK_FALSE(pool.try_execute(do_nothing));
}

TEST_CASE("a stalled pool accepts exactly max + capacity tasks, from any number of producers") {
  with_each_queue(1000, [](const WorkQueue& queue) {
    for (const bool prestarted : {false, true}) {
      ThreadPoolExecutor pool{{.core_threads = 2, .max_threads = 4, .queue = queue}};
      if (prestarted) CHECK(pool.prestart_core_threads() == 2);
      const Stall stall;
      std::atomic<int> accepted{0};
      std::vector<std::jthread> producers;
      for (int i = 0; i < 4; ++i) {
        producers.emplace_back([&] {
          while (!refusal_of([&] { pool.execute(stall.task()); })) ++accepted;
        });
      }
      producers.clear();
      CHECK(accepted == 1004);
    }
  });
}

TEST_CASE("with an unbounded queue a pool never grows past core") {
  ThreadPoolExecutor pool{{.core_threads = 2, .max_threads = 8, .queue = WorkQueue::unbounded()}};
  const Stall stall(pool, 2);
  for (int i = 0; i < 70'000; ++i) pool.execute(do_nothing);
  CHECK(pool.stats().largest_threads == 2);
}

TEST_CASE("a pool without core threads starts one for a task") {
  ThreadPoolExecutor pool{{.core_threads = 0}};
  CHECK(pool.submit([] { return 7; }).get() == 7);
  CHECK(pool.stats().threads == 1);
}

TEST_CASE("a hand-off stores nothing, and a worker is available before its future is ready") {
  ThreadPoolExecutor pool{{.core_threads = 1, .queue = WorkQueue::handoff()}};
  for (int i = 0; i < 5000; ++i) pool.submit(do_nothing).get();
  const Stall stall(pool);
  CHECK(refusal_of([&] { pool.execute(do_nothing); }) == RejectReason::saturated);
  CHECK(pool.shutdown_now().empty());
}

TEST_CASE("every idle worker is woken for tasks that need each other") {
  for (const int threads : {2, 8, 64}) {
    ThreadPoolExecutor pool{presets::fixed(threads)};
    pool.prestart_core_threads();
    for (int round = 0; round < 20; ++round) {
      std::latch together(threads);
      for (int i = 0; i < threads; ++i) pool.execute([&] { together.arrive_and_wait(); });
      pool.wait_idle();
    }
    CHECK(pool.stats().completed == 20 * threads);
  }
}

TEST_CASE("a cancelled task holds no place") {
  with_each_queue(2, [](const WorkQueue& queue) {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
    for (int round = 0; round < 2; ++round) {
      Stall stall(pool);
      pool.execute(do_nothing);
      for (int i = 0; i < 200; ++i) REQUIRE(pool.submit(do_nothing).cancel());
      CHECK(pool.stats().queued == 1);
      CHECK(pool.try_execute(do_nothing));
      CHECK_FALSE(pool.try_execute(do_nothing));
      stall.open();
      pool.wait_idle();
    }
  });
}

TEST_CASE("try_execute runs no policy and leaves a refused callable untouched") {
  ThreadPoolExecutor pool{
      {.core_threads = 1, .queue = WorkQueue::handoff(), .rejection = Rejection::caller_runs()}};
  int result = 0;
  auto task = [&result, value = std::make_unique<int>(7)] { result = *value; };
  Stall stall(pool);
  CHECK_FALSE(pool.try_execute(std::move(task)));
  CHECK(result == 0);
  stall.open();
  pool.wait_idle();
  CHECK(pool.try_execute(std::move(task)));  // NOLINT(bugprone-use-after-move): it was refused
  pool.shutdown();
  CHECK_FALSE(pool.try_execute(do_nothing));
  pool.await_termination();
  CHECK(result == 7);
  CHECK(pool.stats().rejected == 2);
}

TEST_CASE("try_execute gives its place back when copying the callable throws") {
  struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable& /*other*/) { throw std::runtime_error("no copy"); }
    void operator()() const {}
  } const task;
  ThreadPoolExecutor pool{{.core_threads = 1, .queue = WorkQueue::handoff()}};
  for (int i = 0; i < 3; ++i)
    CHECK(message_of([&] { static_cast<void>(pool.try_execute(task)); }) == "no copy");
  const Stall stall(pool);
  CHECK_FALSE(pool.try_execute(do_nothing));
}

TEST_CASE("with no thread to be had a task is rejected, and the pool recovers with the factory") {
  std::atomic<bool> is_broken{true};
  ThreadPoolExecutor pool{
      {.core_threads = 2, .rejection = Rejection::block(), .thread_factory = breakable_factory(is_broken)}};
  CHECK(refusal_of([&] { pool.execute(do_nothing); }) == RejectReason::no_thread);
  CHECK(message_of([&] { pool.execute(do_nothing); }).ends_with("out of threads"));
  CHECK(pool.prestart_core_threads() == 0);
  for (const auto& [fails, threads] : {std::pair{false, 1U}, {true, 1U}, {false, 2U}}) {
    is_broken = fails;
    pool.submit(do_nothing).get();
    CHECK(pool.stats().threads == threads);
  }
}

TEST_CASE("a thread factory may submit to its own pool, and strands nothing if it then fails") {
  Future<void> inner;
  ThreadPoolExecutor pool{{.core_threads = 1, .thread_factory = [&](const ThreadSpec&, Task) {
                             if (!inner.valid()) inner = pool.submit(do_nothing);
                             return Thread();
                           }}};
  CHECK(refusal_of([&] { pool.execute(do_nothing); }) == RejectReason::no_thread);
  CHECK(refusal_of([&] { inner.get(); }) == RejectReason::no_thread);
}

TEST_CASE("whichever allocation fails, a submission either throws or runs, and no place is lost") {
  with_each_queue(300, [](const WorkQueue& queue) {
    for (std::int64_t nth = 1; nth < 400; nth += 1 + nth / 16) {
      std::atomic<int> ran{0};
      int accepted = 0;
      ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
      {
        const FailingAllocation failing(nth);
        for (int i = 0; i < 300; ++i) {
          try {
            auto task = [&ran, boxed = std::string()] { ++ran; };
            i % 2 == 0 ? pool.execute(task) : static_cast<void>(pool.submit(task));
            ++accepted;
          } catch (const std::exception&) {
          }
        }
        pool.wait_idle();
      }
      CHECK(ran == accepted);
      const Stall stall(pool);
      int room = 0;
      while (pool.try_execute(do_nothing)) ++room;
      CHECK(room == 300);
    }
  });
}

}  // namespace admission_test
