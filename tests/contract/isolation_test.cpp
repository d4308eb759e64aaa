// A waiter runs only work that it is waiting for, and needs no other thread to get it run.
#include <atomic>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/for.hpp>
#include <latch>
#include <mutex>

#include "support/helpers.hpp"

namespace isolation_test {

using filch::ForkJoinPool;
using filch::TaskGroup;

thread_local int outer_tasks_on_this_stack = 0;

TEST_CASE("a mutex can be held across a nested loop") {
  for (const int threads : test::thread_counts) {
    ForkJoinPool pool{{.parallelism = threads}};
    std::array<std::mutex, 3> mutexes;
    std::atomic<int> sum{0};
    std::atomic<int> intrusions{0};
    const auto outer = [&](std::size_t i) {
      intrusions += outer_tasks_on_this_stack++;
      const std::scoped_lock lock(mutexes[i % mutexes.size()]);
      filch::parallel_for(0, 16, [&](int) { std::this_thread::yield(), ++sum; });
      TaskGroup inner;
      for (int j = 0; j < 4; ++j) inner.run([&] { std::this_thread::yield(), ++sum; });
      inner.wait();
      --outer_tasks_on_this_stack;
    };
    pool.invoke([&] {
      TaskGroup group;
      for (std::size_t i = 0; i < 50; ++i)
        group.run([&, i] { outer(i); }), pool.execute([&, i] { outer(i); });
      filch::parallel_for(0, std::size_t{50}, outer);
    });
    pool.wait_idle();
    CHECK(sum == 150 * 20);
    CHECK(intrusions == 0);
  }
}

TEST_CASE("a waiter leaves alone what the awaited task spawns and does not join") {
  ForkJoinPool pool{{.parallelism = 2}};
  const auto waiter = std::this_thread::get_id();
  TaskGroup strangers{pool};
  std::latch started(1);
  std::latch strangers_ran(2);
  const auto stranger = [&] {
    CHECK(std::this_thread::get_id() != waiter);
    strangers_ran.count_down();
  };
  pool.invoke([&] {
    filch::join([&] { started.wait(); },
                [&] {
                  strangers.run(stranger);
                  pool.execute(stranger);
                  started.count_down();
                  strangers_ran.wait();
                });
  });
  pool.wait_idle();
}

TEST_CASE("a waiter helps with the work that the awaited task must itself join") {
  ForkJoinPool pool{{.parallelism = 2, .max_spare_threads = 0}};
  const auto waiter = std::this_thread::get_id();
  // A waiter that is slow to look goes to sleep and leaves the work to a spare, so one success is the proof.
  for (bool helped = false; !helped;) {
    std::latch forked(1);
    std::latch ran(1);
    const auto inner = [&] { helped = std::this_thread::get_id() == waiter, ran.count_down(); };
    pool.invoke([&] {
      filch::join([&] { forked.wait(); },
                  [&] { filch::join([&] { forked.count_down(), ran.wait(); }, inner); });
    });
    CHECK(ran.try_wait());
  }
}

TEST_CASE("a waiter runs the awaited tasks from under strangers in its own deque") {
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 0}};
  pool.invoke([] {
    int mine = 0;
    int others = 0;
    TaskGroup group;
    TaskGroup strangers;
    auto forked = filch::fork([&] { return others; });
    for (int i = 0; i < 2000; ++i) {
      group.run([&] { ++mine; });
      strangers.run([&] { ++others; });
    }
    for (int i = 0; i < 2000; ++i) strangers.run([&] { ++others; });
    group.wait();
    CHECK(mine == 2000);
    CHECK(forked.join() == 0);
  });
}

TEST_CASE("a waiter runs the awaited tasks from another thread's deque, with no spare to be had") {
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 0}};
  TaskGroup group{pool};
  std::latch started(1);
  std::latch ran(3);
  std::atomic<int> strangers_run{0};
  TaskGroup strangers{pool};
  group.run([&] {
    started.count_down();
    for (int round = 0; round < 3; ++round) {
      // Long enough that the waiter is usually asleep when the task is added.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      for (int i = 0; i < 500; ++i) {
        strangers.run([&] { ++strangers_run; });
        if (i == 400) group.run([&] { ran.count_down(); });
      }
    }
    ran.wait();
    CHECK(strangers_run == 0);
  });
  started.wait();
  group.wait();
}

TEST_CASE("a thread that comes back to a pool through another finds its own forks") {
  ForkJoinPool first{{.parallelism = 1, .max_spare_threads = 0}};
  ForkJoinPool second{{.parallelism = 1, .max_spare_threads = 0}};
  first.invoke([&] {
    auto forked = filch::fork([] { return &ForkJoinPool::current(); });
    second.invoke([&] {
      CHECK(forked.join() == &first);
      CHECK(&ForkJoinPool::current() == &second);
    });
  });
}

}  // namespace isolation_test
