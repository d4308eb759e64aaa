#include <coroutine>

#include "rig.hpp"

namespace test {
namespace {

/// A coroutine that starts at once and gives its outcome to a future.
struct Started {
  struct promise_type {
    filch::Promise<int> outcome;
    Started get_return_object() {
      return {outcome.get_future(), std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_value(int value) { outcome.set_value(value); }
    void unhandled_exception() { outcome.set_exception(std::current_exception()); }
  };

  filch::Future<int> future;
  std::coroutine_handle<> handle;
};

Started await_future(filch::Future<int> future) { co_return co_await std::move(future); }

Started sum_of_sevens(Pool& pool, int count) {
  int sum = 0;
  for (int task = 0; task < count; ++task) sum += co_await pool.submit(seven);
  co_return sum;
}

Started call_on(filch::ExecutorRef executor, std::function<int()> f) {
  co_await filch::resume_on(executor);
  co_return f();
}

Started count_refusals(filch::ExecutorRef executor, int tries) {
  int refusals = 0;
  while (tries-- > 0) {
    try {
      co_await filch::resume_on(executor);
    } catch (const filch::RejectedExecution&) {
      ++refusals;
    }
  }
  co_return refusals;
}

}  // namespace

TEST_CASE("co_await gives a future's value, its failure or Cancelled") {
  for_each_pool([](Rig& rig) {
    CHECK(sum_of_sevens(*rig.pool, 500).future.get() == 3500);
    Stall stall(*rig.pool, rig.threads);
    Started failing = await_future(rig.pool->submit(boom));
    auto queued = rig.pool->submit(seven);
    const filch::Canceller canceller = queued.canceller();
    Started cancelled = await_future(std::move(queued));
    canceller.cancel();
    CHECK_THROWS_AS(cancelled.future.get(), filch::Cancelled);
    stall.release();
    CHECK(rig.reported().empty());
    CHECK_THROWS_WITH(failing.future.get(), "boom");
  });
}

TEST_CASE("a coroutine that is destroyed while it awaits drops its future unread") {
  for_each_pool([](Rig& rig) {
    Stall stall(*rig.pool, rig.threads);
    await_future(rig.pool->submit(boom)).handle.destroy();
    stall.release();
    CHECK(rig.reported() == Messages{"boom"});
  });
}

TEST_CASE("resume_on moves to the executor, or throws if its task is destroyed or refused") {
  for_each_pool([](Rig& rig) {
    const auto has_moved = [caller = std::this_thread::get_id()] {
      return std::this_thread::get_id() != caller ? 1 : 0;
    };
    CHECK(call_on(*rig.pool, has_moved).future.get() == 1);

    const Stall stall(*rig.pool, rig.threads);
    Started queued = call_on(*rig.pool, seven);
    rig.pool->shutdown_now();
    CHECK_THROWS_AS(queued.future.get(), filch::Cancelled);
    CHECK_THROWS_AS(call_on(*rig.pool, seven).future.get(), filch::RejectedExecution);
  });
}

TEST_CASE("a coroutine whose task is evicted resumes by throwing RejectedExecution") {
  filch::ThreadPoolExecutor pool{{.core_threads = 1,
                                  .queue = filch::WorkQueue::bounded(1),
                                  .rejection = filch::Rejection::discard_oldest()}};
  const Stall stall(pool, 1);
  Started queued = call_on(pool, seven);
  pool.execute(seven);
  CHECK_THROWS_AS(queued.future.get(), filch::RejectedExecution);
}

TEST_CASE("a loop of refused resume_on needs no stack") {
  filch::ThreadPoolExecutor pool;
  pool.shutdown();
  const filch::Thread thread({.stack_size = 256 << 10},
                             [&] { CHECK(count_refusals(pool, 10'000).future.get() == 10'000); });
}

}  // namespace test
