// The task queue and the idle workers alone, and then a whole ThreadPoolExecutor.
#include <array>
#include <filch/thread_pool_executor.hpp>
#include <memory>

#include "check.hpp"
#include "fifo.hpp"
#include "idle_workers.hpp"

namespace model::thread_pool {

using namespace filch;
using namespace std::chrono_literals;
using detail::Fifo;
using detail::IdleWorkers;

void pass_items_through_small_chunks() {
  constexpr int each = 3;
  Fifo<int, 2, 1> queue;
  std::array<int, 2 * each> times_taken{};
  const auto count = [&](int item) { return ++times_taken.at(static_cast<std::size_t>(item)); };
  const auto produce = [&](int first) {
    for (int item = first; item < first + each; ++item) queue.push(item);
  };
  const auto consume = [&] {
    int last[2] = {-1, -1};
    for (int attempt = 0, item = 0; attempt < 4; ++attempt) {
      if (queue.pop(item)) expect(count(item) == 1 && std::exchange(last[item / each], item) < item);
      yield();
    }
  };
  in_parallel([&] { produce(0); }, [&] { produce(each); }, consume,
              [&] {
                consume();
                if (choose(2) == 0) queue.remove_if([&](int item) { return item % 2 == 0 && count(item); });
              });
  for (int item = 0; queue.pop(item);) count(item);
  for (const int times : times_taken) expect(times == 1);
  expect(queue.is_empty() && queue.size() == 0);
}

const Check fifo{"the task queue gives each item once and in order, across chunks and a sweep",
                 pass_items_through_small_chunks,
                 10'000,
                 {{">::push", Step::store}, {">::pop", Step::load}}};

void push_as_a_worker_enlists() {
  struct PlainAlarm final : detail::Alarm {
  } alarm;
  IdleWorkers idle(alarm);
  Fifo<int, 2, 1> queue;
  Latch taken[3];
  const auto work = [&] {
    IdleWorkers::Sleeper bed;
    for (Latch& latch : taken) {
      idle.start_search();
      for (int item = 0; !queue.pop(item); idle.rise(bed)) {
        idle.enlist(bed);
        if (queue.is_empty()) idle.sleep(bed, detail::never, detail::never);
      }
      expect(idle.stop_search());
      latch.count_down();
    }
  };
  in_parallel(work, [&] {
    for (int item = 0; item < 3; ++item) {
      queue.push(item);
      idle.notify(detail::at_once);
      taken[item].wait();
    }
  });
}

const Check enlisted{"a push wakes a worker, or the worker sees it after it enlists",
                     push_as_a_worker_enlists,
                     10'000,
                     {{">::push", Step::store, std::memory_order_release},
                      {">::is_empty", Step::load, std::memory_order_acquire},
                      {"IdleWorkers::notify", Step::load, std::memory_order_acquire},
                      {"IdleWorkers::enlist", Step::update, std::memory_order_acq_rel}}};

WorkQueue any_queue(int capacity) {
  const unsigned kind = choose(4);
  if (kind == 0) return WorkQueue::priority(capacity);
  return kind == 1 ? WorkQueue::unordered(capacity) : WorkQueue::bounded(capacity);
}

void need_both_workers_at_once() {
  ThreadPoolExecutor pool{{.core_threads = 2, .queue = any_queue(16)}};
  for (int round = 0; round < 3; ++round) {
    Latch started(2);
    const auto meet = [&] { started.count_down(), started.wait(); };
    const Future<void> futures[] = {pool.submit(meet), pool.submit(meet)};
    for (const Future<void>& future : futures) future.wait();
  }
}

const Check passed_on{"the last searcher wakes a worker for what it leaves in the queue",
                      need_both_workers_at_once,
                      1'500,
                      {{"IdleWorkers::stop_search", Step::update, std::memory_order_acq_rel}}};

void submit_as_threads_retire() {
  ThreadPoolExecutor pool{{.core_threads = 0,
                           .max_threads = 1,
                           .keep_alive = 1ms,
                           .queue = choose(2) == 0 ? WorkQueue::handoff() : any_queue(16),
                           .rejection = Rejection::abort()}};
  for (int i = 0; i < 3; ++i) {
    expect(pool.submit([i] { return i; }).get() == i);
    for (unsigned steps = choose(16); steps != 0; --steps) yield();
  }
}

const Check retired{"a pool with room neither rejects nor strands a task as its last thread retires",
                    submit_as_threads_retire, 1'500};

void block_two_producers() {
  int runs[4] = {};
  {
    ThreadPoolExecutor pool{{.core_threads = 1,
                             .queue = choose(2) == 0 ? WorkQueue::handoff() : WorkQueue::bounded(1),
                             .rejection = Rejection::block()}};
    const auto produce = [&](int first) {
      for (int i = first; i < first + 2; ++i) pool.execute([&runs, i] { yield(), ++runs[i]; });
    };
    in_parallel([&] { produce(0); }, [&] { produce(2); });
  }
  for (const int count : runs) expect(count == 1);
}

const Check blocked{"each blocked producer gets a place",
                    block_two_producers,
                    1'500,
                    {{"WaitingRoom::on_release", Step::load, std::memory_order_acquire},
                     {"Visit::wake_at", Step::store, std::memory_order_release}}};

void end_tasks_in_every_way() {
  // Each is destroyed with its task, and so must be by the time that the pool is.
  const auto counting = [](int& runs) { return [&runs, held = std::make_unique<int>()] { return ++runs; }; };
  int runs[3] = {};
  bool is_cancelled = false;
  std::vector<Task> left;
  Future<int> futures[3];
  {
    ThreadPoolExecutor pool{{.core_threads = 1,
                             .max_threads = 2,
                             .queue = any_queue(1 + static_cast<int>(choose(2))),
                             .rejection = Rejection::discard(),
                             .on_error = [](const std::exception_ptr& /*rejection*/) {}}};
    in_parallel(
        [&] {
          futures[0] = pool.submit(counting(runs[0]));
          static_cast<void>(pool.submit(counting(runs[1])));
          futures[2] = pool.submit(counting(runs[2]));
          is_cancelled = futures[2].cancel();
        },
        [&] {
          for (unsigned steps = choose(64); steps != 0; --steps) yield();
          if (choose(2) == 0) pool.resize(2, 2), pool.resize(1, 1);
          left = pool.shutdown_now();
        });
    expect(pool.await_termination(std::chrono::hours::max()));
    const Stats stats = pool.stats();
    expect(stats.submitted == 3 && stats.completed + stats.cancelled + stats.rejected == 3);
    expect(std::cmp_equal(stats.completed, runs[0] + runs[1] + runs[2]));
  }
  left.clear();
  expect(futures[0].ready() && futures[2].ready() && !(is_cancelled && runs[2] != 0));
}

const Check ended{"a task ends in one way as it races with cancel, resize and shutdown_now",
                  end_tasks_in_every_way, 1'500};

void drop_a_result_whose_destructor_waits() {
  Latch ran;
  const auto wait_on_a_worker = [](Latch* latch) {
    if (this_thread() != 0) latch->wait();
  };
  using Result = std::unique_ptr<Latch, decltype(wait_on_a_worker)>;
  ThreadPoolExecutor pool{{.core_threads = 2}};
  pool.prestart_core_threads();
  {
    Latch started;
    const Future<Result> dropped = pool.submit([&] { return started.count_down(), Result(&ran); });
    started.wait();
    for (unsigned steps = choose(8); steps != 0; --steps) yield();
  }
  pool.submit([&] { ran.count_down(); }).wait();
}

const Check dropped{"a worker that destroys an unread result does not pass for a searcher",
                    drop_a_result_whose_destructor_waits, 1'500};

}  // namespace model::thread_pool
