// Futures, promises, continuations, when_all and when_any.
#include <limits>

#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;

TEST_CASE("a future is read once, and then has no state") {
  filch::Promise<int> promise;
  filch::Future<int> future = promise.get_future();
  CHECK_THROWS_AS(static_cast<void>(promise.get_future()), std::future_error);
  CHECK(promise.set_value(7));
  CHECK_THROWS_AS(promise.set_value(8), std::future_error);
  CHECK(future.valid());
  CHECK(future.get() == 7);
  CHECK_FALSE(future.valid());
  CHECK_THROWS_AS(future.get(), std::future_error);
  CHECK_THROWS_AS(future.cancel(), std::future_error);
  CHECK_THROWS_AS(filch::SharedFuture<int>().get(), std::future_error);
}

TEST_CASE("a promise gives a failure, gives Cancelled when destroyed, and learns of a cancel") {
  filch::Promise<void> failing;
  CHECK_THROWS_AS(failing.set_exception(nullptr), std::invalid_argument);
  failing.set_exception(std::make_exception_ptr(std::runtime_error("boom")));
  CHECK_THROWS_WITH(failing.get_future().get(), "boom");

  filch::Future<void> broken = filch::Promise<void>().get_future();
  CHECK_THROWS_AS(broken.get(), filch::Cancelled);

  filch::Promise<void> unwanted;
  CHECK(unwanted.get_future().cancel());
  CHECK_FALSE(unwanted.set_value());
}

TEST_CASE("a timed wait takes any duration or time, and does not end early") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    const filch::Future<int> future = rig.pool->submit(seven);
    const auto start = std::chrono::steady_clock::now();
    CHECK(future.wait_for(0.001s) == std::future_status::timeout);
    CHECK(std::chrono::steady_clock::now() - start >= 1ms);
    CHECK(future.wait_for(std::chrono::hours::min()) == std::future_status::timeout);
    const auto soon = std::chrono::system_clock::now() + 1ms;
    CHECK(future.wait_until(soon) == std::future_status::timeout);
    CHECK(std::chrono::system_clock::now() >= soon);
    const std::chrono::duration<double> nan(std::numeric_limits<double>::quiet_NaN());
    CHECK_THROWS_AS(future.wait_for(nan), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->await_termination(nan), std::invalid_argument);
    stall.release();
    CHECK(future.wait_for(std::chrono::hours::max()) == std::future_status::ready);
    CHECK(future.wait_until(std::chrono::sys_days::max()) == std::future_status::ready);
  });
}

TEST_CASE("many threads read a shared future, and its failure is reported only if none does") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    const filch::SharedFuture<int> shared = rig.pool->submit(seven).share();
    const auto read = [shared] { CHECK(shared.get() == 7); };
    const std::jthread readers[]{std::jthread(read), std::jthread(read), std::jthread(read)};
    stall.release();
    {
      const filch::SharedFuture<int> failed = rig.pool->submit(boom).share();
      CHECK_THROWS_WITH(failed.get(), "boom");
      CHECK_THROWS_WITH(filch::SharedFuture(failed).get(), "boom");
    }
    CHECK(rig.reported().empty());
    rig.pool->submit(boom).share().wait();
    CHECK(rig.reported() == Messages{"boom"});
  });
}

TEST_CASE("then passes values on, and a failure skips it and is seen once") {
  for_each_pool([](Rig& rig) {
    const auto boxed = [](int value) { return std::make_unique<int>(value); };
    const auto check = [](std::unique_ptr<int> box) { CHECK(*box == 9); };
    CHECK(rig.pool->submit(seven)
              .then(plus_one)
              .then(*rig.pool, plus_one)
              .then(boxed)
              .then(check)
              .then(seven)
              .get() == 7);
    CHECK_THROWS_WITH(rig.pool->submit(boom).then(plus_one).then(*rig.pool, plus_one).get(), "boom");
    CHECK(rig.reported().empty());

    rig.pool->submit(boom).then(plus_one).then(*rig.pool, plus_one);
    rig.pool->submit([] {}).then(boom);
    CHECK(rig.reported() == Messages{"boom", "boom"});
  });
}

TEST_CASE("then runs on the worker, which stays busy, or on the caller if the future is ready") {
  for_each_pool([](Rig& rig) {
    const Stall others(*rig.pool, rig.threads - 1);
    const auto thread_id = [] { return std::this_thread::get_id(); };
    const auto is_here = [](std::thread::id id) { return id == std::this_thread::get_id(); };
    Stall last(*rig.pool, 1);
    auto later = rig.pool->submit(thread_id).then(is_here);
    last.release();
    CHECK(later.get());

    auto ready = rig.pool->submit([] {});
    ready.wait();
    auto continued = std::move(ready).then(thread_id);
    CHECK(continued.ready());
    CHECK(is_here(continued.get()));
  });
}

TEST_CASE("cancelling a continuation leaves its source alone, and cancelling a source skips what follows") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    CHECK(rig.pool->submit(boom).then(plus_one).cancel());
    auto source = rig.pool->submit(seven);
    const filch::Canceller canceller = source.canceller();
    auto last = std::move(source).then(plus_one).then(*rig.pool, plus_one);
    canceller.cancel();
    CHECK_THROWS_AS(last.get(), filch::Cancelled);
    stall.release();
    CHECK(rig.reported() == Messages{"boom"});
  });
}

TEST_CASE("a chain of continuations needs no stack, whether it is run, failed or waited for") {
  constexpr int length = 20'000;
  const auto extend = [](filch::Future<int> future, filch::ExecutorRef executor) {
    for (int step = 0; step < length; ++step) {
      future = executor ? std::move(future).then(executor, plus_one) : std::move(future).then(plus_one);
    }
    return future;
  };
  const auto small_stack = [](filch::ThreadSpec spec, filch::Task body) {
    spec.stack_size = 256 << 10;
    return filch::Thread(spec, std::move(body));
  };
  for (const PoolKind kind : pool_kinds) {
    const auto pool = Shape{kind, 1}.make({.thread_factory = small_stack});
    const std::function<void()> chains = [&] {
      CHECK(extend(pool->submit(seven), {}).get() == 7 + length);
      CHECK(extend(pool->submit(seven), *pool).get() == 7 + length);
      CHECK_THROWS_WITH(extend(pool->submit(boom), *pool).get(), "boom");
    };
    pool->submit(chains).get();
  }
}

TEST_CASE("work passed to a pool that is full, shut down or destroyed gives RejectedExecution") {
  for_each_pool([](Rig& rig) {
    const auto refusal_by = [](const filch::ExecutorRef& target) {
      const auto source = Shape{PoolKind::thread_pool, 1}.make();
      return rejection_of([&] { source->submit(seven).then(target, plus_one).get(); });
    };
    rig.remake({.capacity = 16});
    const filch::ExecutorRef target = *rig.pool;
    {
      const Stall stall(*rig.pool, rig.threads);
      while (!rejection_of([&] { target.execute(seven); })) {
      }
      CHECK(refusal_by(target) == filch::RejectReason::saturated);
    }
    rig.pool->shutdown();
    CHECK(refusal_by(target) == filch::RejectReason::shut_down);
    rig.pool.reset();
    CHECK(refusal_by(target) == filch::RejectReason::shut_down);
    CHECK(rejection_of([&] { target.execute(never_runs); }) == filch::RejectReason::shut_down);
  });
}

TEST_CASE("passed work neither blocks nor runs on the passing thread, whatever the target's policy") {
  for (const auto& policy : {filch::Rejection::block(), filch::Rejection::caller_runs()}) {
    filch::ThreadPoolExecutor target{
        {.core_threads = 1, .queue = filch::WorkQueue::handoff(), .rejection = policy}};
    const Stall stall(target, 1);
    filch::Promise<void> promise;
    auto passed = promise.get_future().then(target, never_runs);
    promise.set_value();
    CHECK_THROWS_AS(passed.get(), filch::RejectedExecution);
  }
}

TEST_CASE("a task that a policy drops gives RejectedExecution") {
  for (const auto& policy : {filch::Rejection::discard(), filch::Rejection::discard_oldest()}) {
    filch::ThreadPoolExecutor pool{
        {.core_threads = 1, .queue = filch::WorkQueue::bounded(1), .rejection = policy}};
    const Stall stall(pool, 1);
    filch::Future<int> futures[]{pool.submit(seven), pool.submit(seven)};
    CHECK_THROWS_AS(futures[policy.kind() == filch::Rejection::Kind::discard ? 1 : 0].get(),
                    filch::RejectedExecution);
  }
}

TEST_CASE("a foreign executor may run a continuation later, drop it, or throw") {
  struct Foreign {
    void execute(filch::Task task) {
      if (is_full) throw std::runtime_error("full");
      tasks.push_back(std::move(task));
    }
    bool is_full = false;
    std::vector<filch::Task> tasks;
  } foreign;
  static_assert(filch::Executor<Foreign> && filch::Executor<filch::ForkJoinPool> &&
                filch::Executor<filch::ExecutorRef>);
  static_assert(!filch::Executor<int>);
  const auto pass = [](const filch::ExecutorRef& executor) {
    filch::Promise<int> promise;
    promise.set_value(1);
    return promise.get_future().then(executor, plus_one);
  };
  filch::Future<int> run = pass(foreign);
  filch::Future<int> dropped = pass(foreign);
  foreign.tasks.front()();
  foreign.tasks.clear();
  CHECK(run.get() == 2);
  CHECK_THROWS_AS(dropped.get(), filch::Cancelled);
  foreign.is_full = true;
  CHECK_THROWS_WITH(pass(foreign).get(), "full");
  CHECK_THROWS_AS(pass({}), std::invalid_argument);
}

TEST_CASE("when_all gives every future back, ready and in order, each with its own outcome") {
  for_each_pool([](Rig& rig) {
    std::vector<filch::Future<int>> futures;
    CHECK(filch::when_all(futures).get().empty());
    filch::Promise<int> promise;
    futures.push_back(promise.get_future());
    futures.push_back(rig.pool->submit(boom));
    futures.push_back(rig.pool->submit(seven));
    auto all = filch::when_all(futures);
    rig.pool->wait_idle();
    CHECK_FALSE(all.ready());
    promise.set_value(1);
    futures = all.get();
    CHECK(futures.at(0).get() == 1);
    CHECK_THROWS_WITH(futures.at(1).get(), "boom");
    CHECK(futures.at(2).get() == 7);
    CHECK_THROWS_AS(static_cast<void>(filch::when_all(futures)), std::future_error);
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("failures in and after a when_all that nobody reads go to on_error") {
  for_each_pool([](Rig& rig) {
    filch::Future<int> futures[]{filch::Promise<int>().get_future(), rig.pool->submit(boom)};
    filch::when_all(futures).then([](const auto&) { boom(); });
    CHECK(rig.reported() == Messages{"boom", "boom"});
  });
}

TEST_CASE("when_any names the first future to be ready, and the others can be used again") {
  for_each_pool([](Rig& rig) {
    std::vector<filch::Future<int>> futures;
    CHECK_THROWS_AS(static_cast<void>(filch::when_any(futures)), std::invalid_argument);
    filch::Promise<int> promise;
    futures.push_back(promise.get_future());
    for (int task = 0; task < 50; ++task) futures.push_back(rig.pool->submit(seven));
    while (futures.size() > 1) {
      auto [given_back, index] = filch::when_any(std::move(futures)).get();
      REQUIRE(given_back.at(index).ready());
      given_back.erase(given_back.begin() + static_cast<std::ptrdiff_t>(index));
      futures = std::move(given_back);
    }
    auto last = std::move(futures[0]).then(plus_one);
    promise.set_value(1);
    CHECK(last.get() == 2);
  });
}

}  // namespace test
