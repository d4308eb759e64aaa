// The pool itself: places, spares, order, shutdown and options.
#include <algorithm>
#include <atomic>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/for.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>
#include <future>
#include <latch>
#include <numeric>

#include "support/allocations.hpp"
#include "support/helpers.hpp"

namespace fork_join_pool_test {

using namespace std::chrono_literals;
using filch::ForkJoinPool;

TEST_CASE("no more than `parallelism` threads run an outside caller's tasks") {
  for (const int threads : {1, 2, 3}) {
    ForkJoinPool pool{{.parallelism = threads}};
    std::latch all_started(threads);
    for (int i = 0; i < threads; ++i) pool.execute([&] { all_started.arrive_and_wait(); });
    pool.wait_idle();
    std::atomic<int> running{0};
    std::atomic<bool> exceeded{false};
    pool.invoke([&] {
      filch::parallel_for(0, 200, [&](int) {
        if (++running > threads) exceeded = true;
        std::this_thread::yield();
        --running;
      });
    });
    CHECK(!exceeded);
  }
}

TEST_CASE("`parallelism` threads do run at once, the caller among them") {
  for (const int threads : {2, 8, 64, 256}) {
    ForkJoinPool pool{{.parallelism = threads}};
    std::latch met(threads);
    pool.invoke([&] { filch::parallel_for(0, threads, [&](int) { met.arrive_and_wait(); }); });
    CHECK(met.try_wait());
  }
}

TEST_CASE("a worker takes its newest task, or with async_mode its oldest") {
  for (const bool async_mode : {false, true}) {
    ForkJoinPool pool{{.parallelism = 1, .async_mode = async_mode}};
    std::vector<int> order;
    pool.execute([&] {
      for (int i = 0; i < 600; ++i) pool.execute([&, i] { order.push_back(i); });
    });
    pool.wait_idle();
    std::vector<int> expected(600);
    async_mode ? std::iota(expected.begin(), expected.end(), 0)
               : std::iota(expected.rbegin(), expected.rend(), 0);
    CHECK(order == expected);
  }
}

TEST_CASE("a thief takes the oldest task") {
  ForkJoinPool pool{{.parallelism = 2}};
  std::vector<int> order;
  pool.invoke([&] {
    std::latch done(600);
    filch::TaskGroup group;
    for (int i = 0; i < 600; ++i) group.run([&, i] { order.push_back(i), done.count_down(); });
    done.wait();
  });
  CHECK(std::ranges::is_sorted(order));
}

TEST_CASE("tasks that keep spawning do not starve work from outside") {
  for (const bool async_mode : {false, true}) {
    ForkJoinPool pool{{.parallelism = 1, .async_mode = async_mode}};
    std::atomic<int> arrived{0};
    std::latch spawning(1);
    const std::function<void()> spawn = [&] {
      if (arrived < 2) pool.execute(spawn);
    };
    pool.execute([&] { spawn(), spawning.count_down(); });
    spawning.wait();
    filch::TaskGroup group{pool};
    group.run([&] { ++arrived; });
    pool.execute([&] { ++arrived; });
    pool.wait_idle();
    CHECK(arrived == 2);
  }
}

TEST_CASE("spares cover for blocked threads, up to the cap, and retire when idle") {
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 3}};
  std::atomic<int> blocked{0};
  std::latch release(1);
  for (int i = 0; i < 6; ++i) pool.execute([&] { filch::blocking([&] { ++blocked, release.wait(); }); });
  test::spin_until([&] { return blocked == 4; });
  release.count_down();
  pool.wait_idle();
  CHECK(blocked == 6);
  CHECK(pool.stats().largest_threads == 4);
  test::spin_until([&] { return std::this_thread::sleep_for(10ms), pool.stats().threads == 1; });
}

TEST_CASE("a thread that waits for a future gives up its place, and resumes without getting one") {
  ForkJoinPool pool{{.parallelism = 1}};
  filch::Promise<void> promise;
  std::latch resumed(1);
  auto waiter = pool.submit([&] {
    pool.execute([&] { promise.set_value(), resumed.wait(); });
    promise.get_future().get();
    resumed.count_down();
  });
  CHECK_NOTHROW(waiter.get());
  pool.wait_idle();
}

TEST_CASE("a thread gives up its place in each of filch's other waits") {
  filch::ThreadPoolExecutor other{
      {.core_threads = 1, .queue = filch::WorkQueue::handoff(), .rejection = filch::Rejection::block()}};
  filch::ManualClock clock;
  filch::ScheduledThreadPoolExecutor timers{{.clock = &clock}};
  using Work = std::function<void()>;
  const std::array<std::function<void(const Work&)>, 4> waits{
      [&](const Work& work) { static_cast<void>(other.submit(work).wait_for(1h)); },
      [&](const Work& work) { other.execute(work), other.wait_idle(); },
      [&](const Work& work) { other.execute(work), other.submit([] {}).get(); },
      [&](const Work& work) { timers.schedule(1s, work), clock.advance(1s); }};
  ForkJoinPool pool{{.parallelism = 1}};
  std::size_t covered = 0;
  for (const auto& wait : waits)
    pool.submit([&] { wait([&] { pool.submit([&] { ++covered; }).get(); }); }).get();
  CHECK(covered == waits.size());
}

TEST_CASE("an idle pool, and a thread that waits for a long fork, make no wake-ups") {
  ForkJoinPool pool{{.parallelism = 4}};
  const auto check_quiet = [] {
    const long sleeps = test::sleeps();
    const std::clock_t cpu = std::clock();
    std::this_thread::sleep_for(200ms);
    CHECK(test::sleeps() - sleeps < 12);  // This thread's, and the last one of each other.
    CHECK(std::clock() - cpu < CLOCKS_PER_SEC / 20);
  };
  std::latch started(1);
  pool.invoke([&] { filch::join([&] { started.wait(); }, [&] { started.count_down(), check_quiet(); }); });
  pool.wait_idle();
  check_quiet();
}

TEST_CASE("tasks may fork after shutdown, and shutdown_now hands back submitted tasks only") {
  ForkJoinPool pool{{.parallelism = 1}};
  std::latch started(1);
  std::latch stopped(1);
  int submitted_runs = 0;
  auto result = pool.submit([&] {
    auto forked = filch::fork([] { return 1; });
    for (int i = 0; i < 300; ++i) pool.execute([&] { ++submitted_runs; });
    started.count_down();
    stopped.wait();
    return forked.join() + std::get<1>(filch::join([] {}, [] { return 2; }));
  });
  started.wait();
  pool.execute([&] { ++submitted_runs; });
  std::vector<filch::Task> left = pool.shutdown_now();
  stopped.count_down();
  CHECK(result.get() == 3);
  CHECK(pool.await_termination());
  CHECK(submitted_runs == 0);
  for (filch::Task& task : left) task();
  CHECK(submitted_runs == 301);
  CHECK_THROWS_AS(pool.invoke([] {}), filch::RejectedExecution);
}

TEST_CASE("outside submissions past max_queued are rejected") {
  ForkJoinPool pool{{.parallelism = 1, .max_queued = 10}};
  std::latch started(1);
  std::latch release(1);
  pool.execute([&] { started.count_down(), release.wait(); });
  started.wait();
  for (int i = 0; i < 10; ++i) pool.execute([] {});
  CHECK_THROWS_AS(pool.execute([] {}), filch::RejectedExecution);
  release.count_down();
  pool.wait_idle();
  CHECK_NOTHROW(pool.execute([] {}));
}

TEST_CASE("an outside submission that ran out of turn holds no place against a live one") {
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 0, .max_queued = 8}};
  const auto run_many = [&] {
    int sum = 0;
    for (int i = 0; i < 50; ++i)
      sum += std::async(std::launch::async, [&] { return pool.submit([] { return 1; }); }).get().get();
    return sum;
  };
  CHECK(pool.submit(run_many).get() == 50);
}

TEST_CASE("a join needs no thread, and a submission that can get none is rejected") {
  std::atomic<bool> broken{true};
  ForkJoinPool pool{
      {.parallelism = 4, .thread_factory = [&](const filch::ThreadSpec& spec, filch::Task body) {
         return broken ? throw std::runtime_error("no luck") : filch::Thread(spec, std::move(body));
       }}};
  int sum = 0;
  pool.invoke([&] { filch::parallel_for(0, 100, [&](int i) { sum += i; }); });
  CHECK(sum == 4950);
  CHECK(test::message_of([&] { pool.execute([] {}); }).ends_with("cannot start a thread: no luck"));
  broken = false;
  CHECK(pool.submit([] { return 1; }).get() == 1);
}

int fib_by_futures(ForkJoinPool& pool, int n, std::int64_t& peak) {
  peak = std::max(peak, test::live_bytes());
  if (n < 2) return n;
  auto a = pool.submit([&, n] { return fib_by_futures(pool, n - 1, peak); });
  auto b = pool.submit([&, n] { return fib_by_futures(pool, n - 2, peak); });
  return a.get() + b.get();
}

TEST_CASE("recursion through futures keeps only the pending tasks in memory") {
  ForkJoinPool pool{{.parallelism = 1}};
  const std::int64_t before = test::live_bytes();
  std::int64_t peak = 0;
  CHECK(pool.submit([&] { return fib_by_futures(pool, 20, peak); }).get() == 6765);
  CHECK(peak - before < 300'000);
}

TEST_CASE("the common pool ignores shutdown, and cannot be configured once in use") {
  ForkJoinPool& common = ForkJoinPool::common();
  common.shutdown();
  CHECK(common.shutdown_now().empty());
  CHECK(common.submit([] { return 1; }).get() == 1);
  CHECK(&ForkJoinPool::current() == &common);
  CHECK_THROWS_AS(ForkJoinPool::configure_common({}), std::logic_error);
}

TEST_CASE("bad ForkJoinOptions are refused by name") {
  const auto refusal = [](const filch::ForkJoinOptions& options) {
    return test::message_of([&] { const ForkJoinPool pool{options}; });
  };
  CHECK(refusal({.parallelism = 0}) == "filch: parallelism = 0: must be at least 1");
  CHECK(refusal({.parallelism = 1'000'000}) == "filch: parallelism = 1000000: must be at most 32767");
  CHECK(refusal({.max_spare_threads = -1}) == "filch: max_spare_threads = -1: must be at least 0");
  CHECK(refusal({.max_queued = 0}) == "filch: max_queued = 0: must be at least 1");
  CHECK(refusal(filch::presets::work_stealing(3)) == "nothing thrown");
  CHECK(filch::presets::work_stealing().async_mode);
}

}  // namespace fork_join_pool_test
