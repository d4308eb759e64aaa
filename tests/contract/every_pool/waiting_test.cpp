// Nothing hangs.
#include <ctime>

#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;

namespace {

int fibonacci_by_futures(Pool& pool, int n) {
  if (n < 2) return n;
  auto first = pool.submit([&pool, n] { return fibonacci_by_futures(pool, n - 1); });
  return fibonacci_by_futures(pool, n - 2) + first.get();
}

}  // namespace

TEST_CASE("every kind of user code may call back into the pool") {
  for_each_pool([](Rig& rig) {
    std::atomic<int> calls = 0;
    std::atomic<int> tasks_left = 40;
    const std::function<void()> call_back = [&] {
      static_cast<void>(rig.pool->stats());
      ++calls;
      if (tasks_left-- > 0) rejection_of([&] { rig.pool->submit(seven).cancel(); });
    };
    const auto factory = [&](const filch::ThreadSpec& spec, filch::Task body) {
      static_cast<void>(rig.pool->stats());
      return filch::Thread(spec, std::move(body));
    };
    const auto with_error = [&](const std::exception_ptr&) { call_back(); };
    rig.remake(
        {.thread_factory = factory, .hooks = {call_back, with_error, call_back}, .on_error = with_error});

    /// A callable whose every move and destruction calls the pool.
    struct Meddler {
      const std::function<void()>* call_back;
      explicit Meddler(const std::function<void()>& f) : call_back(&f) {}
      Meddler(Meddler&& other) noexcept : call_back(other.call_back) { (*call_back)(); }
      ~Meddler() { (*call_back)(); }
      void operator()() const { boom(); }
    };
    rig.pool->execute(Meddler(call_back));
    rig.pool->submit(call_back).then(call_back).then(*rig.pool, call_back).get();
    {
      const Stall stall(*rig.pool, rig.threads);
      tasks_left = 40;
      rig.pool->submit(Meddler(call_back)).cancel();
      rig.pool->execute(Meddler(call_back));
      rig.pool->shutdown_now();
    }
    CHECK(rig.pool->await_termination());
    CHECK(calls > 10);
    CHECK(adds_up(rig.pool->stats()));
  });
}

TEST_CASE("a pool's thread runs a queued task that it waits for, out of turn") {
  for_each_pool([](Rig& rig) {
    rig.on_last_thread([&] {
      bool has_stranger_run = false;
      const auto stranger = rig.pool->submit([&] { has_stranger_run = true; });
      CHECK(rig.pool->submit([] { return std::this_thread::get_id(); }).get() == std::this_thread::get_id());
      CHECK_FALSE(has_stranger_run);
      stranger.wait();
    });
    CHECK(rig.pool->submit([&] { return fibonacci_by_futures(*rig.pool, 14); }).get() == 377);
    rig.pool->wait_idle();
    CHECK(adds_up(rig.pool->stats()));
  });
}

TEST_CASE("a wait reaches through then, share, when_all, when_any, invoke_all and invoke_any") {
  for_each_pool([](Rig& rig) {
    const auto other = rig.shape.make();
    rig.on_last_thread([&] {
      Pool& pool = *rig.pool;
      CHECK(pool.submit(seven).then(plus_one).then(pool, plus_one).share().get() == 9);
      CHECK(pool.submit(seven).then(*other, plus_one).then(pool, plus_one).get() == 9);
      filch::Future<int> futures[]{pool.submit(seven), other->submit(seven).then(pool, plus_one)};
      CHECK(filch::when_all(futures).get().at(1).get() == 8);
      CHECK(filch::when_any(std::array{pool.submit(seven)}).get().index == 0);
      CHECK(pool.invoke_all(std::array{seven, seven}).size() == 2);
      CHECK(pool.invoke_any(std::array{boom, seven}) == 7);
    });
  });
}

TEST_CASE("a timed wait runs nothing") {
  for_each_pool([](Rig& rig) {
    rig.on_last_thread([&] {
      const std::thread::id waiter = std::this_thread::get_id();
      const auto future = rig.pool->submit([waiter] { CHECK(std::this_thread::get_id() != waiter); });
      future.wait_for(1ms);
      future.cancel();
      future.wait();
    });
  });
}

TEST_CASE("a pool's thread that waits for a timer runs it when it is due") {
  filch::ScheduledThreadPoolExecutor timers;
  const std::function<void()> wait_for_timer = [&] {
    const auto start = std::chrono::steady_clock::now();
    CHECK(timers.schedule(3ms, seven).then(plus_one).get() == 8);
    CHECK(std::chrono::steady_clock::now() - start >= 3ms);
  };
  timers.submit(wait_for_timer).get();
}

TEST_CASE("a pool's thread that waits for a task that was handed back cancels it") {
  for_each_pool([](Rig& rig) {
    rig.on_last_thread([&] {
      filch::Future<int> future = rig.pool->submit(seven).then(plus_one);
      const std::vector<filch::Task> left = rig.pool->shutdown_now();
      CHECK(left.size() == 1);
      CHECK_THROWS_AS(future.get(), filch::Cancelled);
    });
  });
}

TEST_CASE("a wait that could never end throws std::logic_error") {
  for_each_pool([](Rig& rig) {
    rig.on_last_thread([&] {
      CHECK_THROWS_AS(rig.pool->wait_idle(), std::logic_error);
      CHECK_THROWS_AS(rig.pool->await_termination(1ms), std::logic_error);
    });
  });
  filch::ThreadPoolExecutor serial{filch::presets::single()};
  filch::Future<int> later;
  const std::function<void()> wait_for_later = [&] {
    later = serial.submit(seven).then(plus_one);
    CHECK_THROWS_AS(later.wait(), std::logic_error);
    CHECK_THROWS_AS(serial.invoke_all(std::array{seven, seven}), std::logic_error);
  };
  serial.submit(wait_for_later).get();
  CHECK(later.get() == 8);
}

TEST_CASE("an idle pool, and threads that wait on a long task, do not wake up") {
  for (const PoolKind kind : pool_kinds) {
    const auto pool = Shape{kind, 4}.make();
    static_cast<void>(Stall(*pool, 4));
    filch::Promise<void> promise;
    const filch::SharedFuture<void> long_task = promise.get_future().share();
    const auto wait = [&] { long_task.wait(); };
    pool->execute(wait);
    const std::jthread waiters[]{std::jthread(wait), std::jthread([&] { pool->wait_idle(); })};
    // The threads take a moment to fall asleep, so this looks for the first quiet spell.
    spin_until([] {
      const long sleeps_before = sleeps();
      const std::clock_t cpu_before = std::clock();
      std::this_thread::sleep_for(50ms);
      return sleeps() - sleeps_before <= 2 && std::clock() - cpu_before < CLOCKS_PER_SEC / 500;
    });
    promise.set_value();
    pool->wait_idle();
    CHECK(pool->stats().completed == 5);
  }
}

}  // namespace test
