#include <atomic>
#include <filch/fork_join_pool.hpp>
#include <functional>
#include <latch>
#include <memory>

#include "support/allocations.hpp"
#include "support/helpers.hpp"

namespace task_group_test {

using filch::ForkJoinPool;
using filch::TaskGroup;

int count_tree(int depth) {
  std::array<int, 5> counts{};
  TaskGroup group;
  for (int& count : counts) group.run([&count, depth] { count = depth == 0 ? 1 : count_tree(depth - 1); });
  group.wait();
  return counts[0] + counts[1] + counts[2] + counts[3] + counts[4];
}

void spread(TaskGroup& group, std::atomic<int>& leaves, int depth) {
  if (depth == 0) ++leaves;
  for (int i = 0; depth > 0 && i < 2; ++i) group.run([&, depth] { spread(group, leaves, depth - 1); });
}

TEST_CASE("a group runs each task once, whoever adds it, and can be used again") {
  for (const int threads : test::thread_counts) {
    for (const bool async_mode : {false, true}) {
      ForkJoinPool pool{{.parallelism = threads, .async_mode = async_mode}};
      CHECK(pool.invoke([] { return count_tree(5); }) == 15'625);
      TaskGroup group{pool};
      for (int round = 0; round < 2; ++round) {
        std::atomic<int> leaves{0};
        std::thread other([&] { spread(group, leaves, 12); });
        for (int i = 0; i < 3000; ++i)
          group.run([&leaves, text = std::string(40, 'x')] { leaves += text[39] == 'x'; });
        other.join();
        group.wait();
        CHECK(leaves == 4096 + 3000);
      }
    }
  }
}

TEST_CASE("every task of a group can be stolen although its owner never calls filch again") {
  ForkJoinPool pool{{.parallelism = 2}};
  for (const int count : {1, 2, 1000}) {
    const auto add_and_block = [&] {
      pool.invoke([] { count_tree(4); });
      std::latch done(count);
      TaskGroup group{pool};
      for (int i = 0; i < count; ++i) group.run([&] { done.count_down(); });
      done.wait();
      CHECK(done.try_wait());
    };
    add_and_block();
    pool.invoke(add_and_block);
  }
}

TEST_CASE("a group's first failure is rethrown after started tasks have exited, and skips the rest") {
  ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    TaskGroup group;
    std::latch started(1);
    bool exited = false;
    bool ran = false;
    group.run([&](const std::stop_token& stop) {
      started.count_down();
      test::spin_until([&] { return stop.stop_requested(); });
      exited = true;
      throw std::runtime_error("second");
    });
    started.wait();
    group.run([&] { ran = true; });
    group.run([] { throw std::runtime_error("first"); });
    CHECK(test::message_of([&] { group.wait(); }) == "first");
    CHECK(exited);
    CHECK(!ran);
    group.run([&](const std::stop_token& stop) { ran = !stop.stop_requested(); });
    group.wait();
    CHECK(ran);
  });
}

TEST_CASE("a cancelled group throws Cancelled, unless it has a real failure") {
  ForkJoinPool pool{{.parallelism = 1}};
  pool.invoke([] {
    TaskGroup group;
    const auto captured = std::make_shared<int>(0);
    group.run([captured] { ++*captured; });
    group.cancel();
    CHECK_THROWS_AS(group.wait(), filch::Cancelled);
    CHECK(*captured == 0);
    CHECK(captured.use_count() == 1);
    group.run([&] { group.cancel(), throw std::runtime_error("real"); });
    CHECK(test::message_of([&] { group.wait(); }) == "real");
  });
}

TEST_CASE("cancelling a group does not cut short the calls nested in its running tasks") {
  TaskGroup group;
  int count = 0;
  group.run([&] { group.cancel(), count = count_tree(2); });
  CHECK_THROWS_AS(group.wait(), filch::Cancelled);
  CHECK(count == 125);
}

TEST_CASE("a group that goes out of scope waits, and rethrows unless already unwinding") {
  test::ErrorLog errors;
  ForkJoinPool pool{{.parallelism = 2, .on_error = errors.handler()}};
  const auto leave = [&](bool by_exception) {
    TaskGroup group{pool};
    group.run([] { throw std::runtime_error("task"); });
    if (by_exception) throw std::runtime_error("scope");
  };
  CHECK(test::message_of([&] { leave(false); }) == "task");
  CHECK(test::message_of([&] { leave(true); }) == "scope");
  CHECK(errors.messages() == std::vector<std::string>{"task"});
}

TEST_CASE("a task that waits for its own group is refused") {
  TaskGroup group;
  group.run([&] { group.wait(); });
  CHECK_THROWS_AS(group.wait(), std::logic_error);
}

TEST_CASE("a group's memory follows the tasks that are pending now") {
  ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    TaskGroup group;
    std::atomic<int> done{0};
    const std::int64_t before = test::live_bytes();
    for (int added = 1; added <= 100'000; ++added) {
      group.run([&] { ++done; });
      if (added % 1000 == 0) test::spin_until([&] { return done == added; });
    }
    CHECK(test::live_bytes() - before < 500'000);
  });
}

TEST_CASE("a group may outlive its pool, which runs its tasks first") {
  auto pool = std::make_unique<ForkJoinPool>(filch::ForkJoinOptions{.parallelism = 2});
  TaskGroup group{*pool};
  std::atomic<int> leaves{0};
  spread(group, leaves, 10);
  pool.reset();
  CHECK(leaves == 1024);
  CHECK_THROWS_AS(group.run([] {}), filch::RejectedExecution);
}

TEST_CASE("a task that runs while its waiter unwinds still rethrows at the end of its own scopes") {
  test::ErrorLog errors;
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 0, .on_error = errors.handler()}};
  std::vector<std::string> thrown;
  const auto fail = [] { throw std::runtime_error("inner"); };
  const auto task = [&] {
    thrown.push_back(test::message_of([&] { TaskGroup().run(fail); }));
    thrown.push_back(test::message_of([&] { const auto fork = filch::fork(fail); }));
  };
  const auto unwind = [] { throw std::runtime_error("outer"); };
  std::vector<std::function<void()>> waiters;
  waiters.emplace_back([&] {
    TaskGroup group;
    group.run(task);
    unwind();
  });
  waiters.emplace_back([&] {
    const auto fork = filch::fork(task);
    unwind();
  });
  waiters.emplace_back([&] {
    const std::shared_ptr<void> waits(nullptr, [&](void*) { pool.submit(task).get(); });
    unwind();
  });
  waiters.emplace_back([&] {
    filch::Promise<void> promise;
    promise.get_future().then(task);
    const std::shared_ptr<void> sets(nullptr, [&](void*) { promise.set_value(); });
    unwind();
  });
  for (const auto& waiter : waiters) CHECK(test::message_of([&] { pool.submit(waiter).get(); }) == "outer");
  CHECK(thrown == std::vector<std::string>(8, "inner"));
  CHECK(errors.messages().empty());
}

}  // namespace task_group_test
