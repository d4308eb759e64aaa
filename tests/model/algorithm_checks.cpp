// The algorithms that have protocols of their own.
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/for.hpp>
#include <filch/parallel/pipeline.hpp>
#include <filch/parallel/task_graph.hpp>

#include "check.hpp"

namespace model::algorithms {

using namespace filch;

/// Runs `f` on a pool whose workers are searching, as starting them would outlast a short scenario.
template <class F>
void on_a_warm_pool(F f) {
  ForkJoinPool pool{{.parallelism = 3}};
  pool.invoke([&] {
    Latch started(3);
    const auto meet = [&] { started.count_down(), started.wait(); };
    join(meet, meet, meet);
    f();
  });
}

void dawdle() {
  for (unsigned steps = choose(16); steps != 0; --steps) yield();
}

void split_a_loop() {
  int runs[6] = {};
  parallel_for(0, 6, [&](int i) { dawdle(), ++runs[i]; });
  for (const int count : runs) expect(count == 1);
}

const Check loop{"thieves that halve a loop leave no index out and run none twice",
                 [] { on_a_warm_pool(split_a_loop); },
                 700,
                 {{"Completion::finish", Step::update}}};

void run_a_diamond() {
  int left = 0;
  int right = 0;
  int sum = 0;
  TaskGraph graph;
  auto last = graph.add([&] { sum += left + right; });
  graph.add([&] { dawdle(), ++left; }).precede(last);
  graph.add([&] { dawdle(), ++right; }).precede(last);
  graph.run();
  graph.run();
  expect(sum == 6);
}

const Check graph{"a graph's node sees the writes of all before it, in each run",
                  [] { on_a_warm_pool(run_a_diamond); },
                  500,
                  {{"::arrive", Step::update, std::memory_order_acquire},
                   {"::arrive", Step::update, std::memory_order_release}}};

void run_a_pipeline() {
  int made = 0;
  int received = 0;
  parallel_pipeline(
      2, [&] { return made < 4 ? std::optional(made++) : std::nullopt; },
      stage::parallel([](int item) { return dawdle(), item; }),
      stage::ordered([&](int item) { expect(item == received++); }));
  expect(received == 4);
}

const Check pipeline{"a pipeline delivers each item, in order", [] { on_a_warm_pool(run_a_pipeline); }, 500};

}  // namespace model::algorithms
