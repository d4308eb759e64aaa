// A whole ForkJoinPool, through its public interface. A lost wake-up shows as a hang.
#include <filch/fork_join_pool.hpp>
#include <memory>

#include "check.hpp"

namespace model::fork_join {

using namespace filch;

/// Has the calling thread hide its forks from the third on, as after a long time without a steal.
void hide_early() {
  detail::Worker& worker = *detail::current_worker;
  const detail::Lock lock(worker.mutex_);
  worker.reserve_ = 1;
}

void wait_for_forks_on_a_latch() {
  ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    for (int round = 0; round < 3; ++round) {
      hide_early();
      const unsigned count = 1 + choose(3);
      Latch ran(count);
      TaskGroup group;
      for (unsigned i = 0; i < count; ++i) group.run([&] { ran.count_down(); });
      ran.wait();
    }
  });
}

const Check stealable{"every fork is stolen while its owner waits on a latch",
                      wait_for_forks_on_a_latch,
                      2'000,
                      {{"Places::notify", Step::load, std::memory_order_acquire},
                       {"Places::lie_down", Step::update, std::memory_order_acq_rel}}};

void submit_and_wait_on_a_latch() {
  ForkJoinPool pool{{.parallelism = 2}};
  for (int round = 0; round < 2; ++round) {
    Latch started(2);
    for (int i = 0; i < 2; ++i) pool.execute([&] { started.count_down(), started.wait(); });
    pool.wait_idle();
  }
}

const Check submitted{
    "two submissions get two workers, and wait_idle returns after them",
    submit_and_wait_on_a_latch,
    1'500,
    {{"UnorderedBacklog::push", Step::update, std::memory_order_release}, {"LifeCycle::signal", Step::wake}}};

void submit_as_workers_become_available() {
  ForkJoinPool pool{{.parallelism = 2}};
  for (int round = 0; round < 2; ++round) {
    expect(pool.submit([round] { return round; }).get() == round);
    pool.submit([] {}).cancel();
    Latch started(2);
    const auto meet = [&] { started.count_down(), started.wait(); };
    const Future<void> futures[] = {pool.submit(meet), pool.submit(meet)};
    for (const Future<void>& future : futures) future.wait();
  }
}

const Check available{"a worker that searches from before its future is ready strands no submission",
                      submit_as_workers_become_available,
                      1'000,
                      {{"Places::stop_searching", Step::update, std::memory_order_acq_rel}}};

void block_until_the_next_task_runs() {
  Latch ran;
  ForkJoinPool pool{{.parallelism = 1}};
  in_parallel([&] { pool.invoke([] {}); },
              [&] {
                pool.execute([&] { blocking([&] { ran.wait(); }); });
                pool.execute([&] { ran.count_down(); });
                ran.wait();
              });
}

const Check vacated{"a place is passed on when its thread blocks or leaves", block_until_the_next_task_runs,
                    1'500};

void fail_to_start_a_spare() {
  Latch is_blocked;
  Latch may_resume;
  int starts = 0;
  const auto only_one = [&](const ThreadSpec& spec, Task body) {
    if (starts++ == 0) return filch::start_thread(spec, std::move(body));
    if (starts == 2) may_resume.count_down();
    for (int i = 0; i < 50; ++i) yield();
    return filch::Thread();
  };
  int runs = 0;
  {
    ForkJoinPool pool{{.parallelism = 1, .thread_factory = only_one}};
    pool.execute([&] { blocking([&] { is_blocked.count_down(), may_resume.wait(); }); });
    is_blocked.wait();
    for (int i = 0; i < 2; ++i) pool.execute([&] { ++runs; });
  }
  expect(runs == 2);
}

const Check last_worker{"the last worker stays while the start of another is failing", fail_to_start_a_spare,
                        300};

int count_leaves(int depth) {
  if (depth == 0) return 1;
  const auto half = [depth] { return yield(), count_leaves(depth - 1); };
  const auto [left, right] = join(half, half);
  return left + right;
}

void nest_joins_and_groups() {
  ForkJoinPool pool{{.parallelism = 3}};
  pool.invoke([] {
    hide_early();
    int leaves[3] = {};
    const auto group = std::make_unique<TaskGroup>();
    group->run([&] {
      hide_early();
      group->run([&] { leaves[0] = count_leaves(1); });
      leaves[1] = count_leaves(2);
    });
    leaves[2] = count_leaves(2);
    group->wait();
    expect(leaves[0] == 2 && leaves[1] == 4 && leaves[2] == 4);
  });
}

const Check nested{
    "nested joins and a group see their tasks' writes",
    nest_joins_and_groups,
    1'500,
    {{"Scope::finish", Step::update}, {"Scope::pending", Step::load}, {"Bell::ring", Step::wake}}};

/// Runs `owner` and `other` as two callers of a pool with one place, so that no worker helps. The owner's
/// next fork is private.
template <class Owner, class Other>
void without_workers(ForkJoinPool& pool, Owner owner, Other other) {
  pool.invoke([&] {
    hide_early();
    auto first = fork([] {});
    auto second = fork([] {});
    in_parallel([&] { pool.invoke(other); }, owner);
  });
}

void add_a_task_that_only_the_waiter_can_run() {
  ForkJoinPool pool{{.parallelism = 1}};
  TaskGroup group{pool};
  Latch ran;
  Latch is_open;
  without_workers(
      pool,
      [&] {
        group.run([&] {
          TaskGroup inner;
          inner.run([] {});
          is_open.count_down();
          for (unsigned steps = choose(16); steps != 0; --steps) yield();
          group.run([&] { ran.count_down(); });
          inner.wait();
          ran.wait();
        });
        group.wait();
      },
      [&] { is_open.wait(), group.wait(); });
}

const Check woken{"a group's waiter finds a task that is added or hidden as it goes to sleep",
                  add_a_task_that_only_the_waiter_can_run,
                  4'000,
                  {{"Exposure::Exposure", Step::barrier}, {"Bell::ring", Step::wake}}};

void join_a_fork_of_another_thread() {
  ForkJoinPool pool{{.parallelism = 1}};
  const auto seven = [] { return 7; };
  std::optional<Fork<std::decay_t<decltype(seven)>>> passed;
  Latch is_forked;
  without_workers(
      pool,
      [&] {
        TaskGroup inner;
        inner.run([] {});
        passed.emplace(fork(seven));
        is_forked.count_down();
        inner.wait();
      },
      [&] { is_forked.wait(), expect(passed->join() == 7); });
}

const Check foreign{"a fork is joined on another thread while its owner works on the deque",
                    join_a_fork_of_another_thread,
                    2'000,
                    {{"Exposure::Exposure", Step::barrier}}};

void destroy_a_group_once_its_task_has_run() {
  ForkJoinPool pool{{.parallelism = 2}};
  auto owner = std::make_unique<TaskGroup>(pool);
  TaskGroup& group = *owner;
  Latch ran;
  in_parallel([&] { pool.invoke([&] { group.run([&] { ran.count_down(); }), yield(); }); },
              [&] { ran.wait(), owner.reset(); });
}

const Check destroyed{"a group may be destroyed before the call that added its last task returns",
                      destroy_a_group_once_its_task_has_run, 500};

void wait_for_a_task_above_a_fork_left_behind() {
  ForkJoinPool pool{{.parallelism = 2, .max_spare_threads = 0}};
  bool is_waiting = false;
  const auto stranger = [&] { expect(this_thread() != 0 || !is_waiting); };
  std::optional<Fork<std::decay_t<decltype(stranger)>>> left_behind;
  pool.invoke([&] {
    Latch is_forked;
    Latch is_queued;
    Latch started;
    pool.execute([&] { left_behind.emplace(fork(stranger)), is_forked.count_down(), is_queued.wait(); });
    is_forked.wait();
    TaskGroup group;
    group.run([&] { started.count_down(), yield(); });
    is_queued.count_down();
    started.wait();
    is_waiting = true;
    group.wait();
    is_waiting = false;
    left_behind->join();
  });
}

const Check isolated{"a waiter leaves alone a fork that an earlier task left in the deque",
                     wait_for_a_task_above_a_fork_left_behind, 500};

void wait_idle_as_a_start_fails() {
  Latch is_starting;
  int starts = 0;
  const auto never_starts = [&](const ThreadSpec& /*spec*/, Task /*body*/) {
    if (this_thread() != 0 && starts++ == 0) is_starting.count_down();
    for (int i = 0; i < 50; ++i) yield();
    return filch::Thread();
  };
  ForkJoinPool pool{{.parallelism = 1, .thread_factory = never_starts}};
  TaskGroup group{pool};
  in_parallel([&] { group.run([] {}); }, [&] { is_starting.wait(), group.wait(), pool.wait_idle(); });
}

const Check idle{"wait_idle returns once the start of a worker that it counted has failed",
                 wait_idle_as_a_start_fails, 300};

}  // namespace model::fork_join
