#include <filch/fork_join_pool.hpp>
#include <filch/parallel.hpp>
#include <filch/profile.hpp>
#include <latch>
#include <numeric>

#include "support/helpers.hpp"

using namespace std::chrono_literals;

namespace {

/// Time passes only when the program says so, which makes its work and span exact.
std::chrono::nanoseconds pretended_time{};
void spend(std::chrono::nanoseconds time) { pretended_time += time; }

filch::Profile exact_profile(const std::function<void()>& f) {
  return filch::profile(f, {.steal_cost = 1us, .clock = [] { return pretended_time; }});
}

int spend_on_tree(int depth) {
  spend(1ms);
  if (depth == 0) return 1;
  const auto [left, right] =
      filch::join([depth] { return spend_on_tree(depth - 1); }, [depth] { return spend_on_tree(depth - 1); });
  return left + right;
}

}  // namespace

TEST_CASE("a binary tree of joins has the span of one branch") {
  const filch::Profile tree = exact_profile([] { CHECK(spend_on_tree(10) == 1024); });
  CHECK(tree.work == 2047ms);
  CHECK(tree.span == 11ms);
  CHECK(tree.burdened_span == 11ms + 10us);
  CHECK(tree.forks == 1023);
  CHECK(tree.is_complete);
}

TEST_CASE("forks that are joined out of order overlap with what their owner does meanwhile") {
  const filch::Profile forks = exact_profile([] {
    auto first = filch::fork([] { spend(10ms); });
    spend(2ms);
    auto second = filch::fork([] { spend(20ms); });
    first.join();
    spend(15ms);
    second.join();
    spend(1ms);
  });
  CHECK(forks.work == 48ms);
  CHECK(forks.span == 26ms);
}

TEST_CASE("a group ends with its longest chain of tasks, each time it is waited for") {
  const filch::Profile groups = exact_profile([] {
    filch::TaskGroup group;
    for (int round = 0; round < 2; ++round) {
      for (int task = 0; task < 5000; ++task) group.run([] { spend(1ms); });
      group.run([&] {
        spend(2ms);
        group.run([] { spend(3ms); });
      });
      spend(4ms);
      group.wait();
    }
  });
  CHECK(groups.work == 2 * 5009ms);
  CHECK(groups.span == 10ms);
}

TEST_CASE("a loop is as parallel as thieves could make it") {
  const auto loop = [](int count, std::chrono::nanoseconds cost, int grain) {
    return exact_profile([=] { filch::parallel_for(0, count, [=](int) { spend(cost); }, {.grain = grain}); });
  };
  CHECK(loop(500, 1ms, 0).parallelism() == 500);
  CHECK(loop(500, 1ms, 100).parallelism() == 5);
  CHECK(loop(100'000, 1us, 0).work == 100ms);
  CHECK(loop(100'000, 1us, 0).parallelism() > 1000);
  CHECK(loop(100, 1ns, 0).speed_up(2).least < 1);
}

TEST_CASE("nested and consecutive loops add up") {
  const filch::Profile loops = exact_profile([] {
    filch::parallel_for(0, 10, [](int) {
      for (int pass = 0; pass < 3; ++pass)
        filch::parallel_for(0, 20, [](int i) { spend(i == 7 ? 5ms : 1ms); });
    });
  });
  CHECK(loops.work == 720ms);
  CHECK(loops.span == 15ms);
}

TEST_CASE("a scan is profiled with both of its passes and its chain of prefixes") {
  std::vector<int> sums(10'000, 1);
  const filch::Profile scan = exact_profile([&] {
    filch::parallel_inclusive_scan(sums, sums.begin(), [](int a, int b) { return spend(1us), a + b; });
  });
  std::vector<int> expected(sums.size());
  std::iota(expected.begin(), expected.end(), 1);
  CHECK(sums == expected);
  // 79 leaves of 128: at least 127 sums, 78 carries and 128 sums more, and not a tenth of one pass.
  CHECK(scan.span >= 333us);
  CHECK(scan.span < 1ms);
  CHECK(scan.work > 19ms);
}

TEST_CASE("a graph has the span of its longest path, whichever node ran last") {
  for (const bool is_long_first : {false, true}) {
    filch::TaskGraph graph;
    auto first = graph.add([=] { spend(is_long_first ? 10ms : 1ms); });
    auto second = graph.add([=] { spend(is_long_first ? 1ms : 10ms); });
    auto last = graph.add([] { spend(5ms); });
    first.precede(last);
    second.precede(last);
    const filch::Profile run = exact_profile([&] { graph.run(); });
    CHECK(run.work == 16ms);
    CHECK(run.span == 15ms);
  }
}

TEST_CASE("a pipeline is held back by its serial stages and by its room for items") {
  const auto span_with = [](int max_in_flight) {
    int left = 100;
    return exact_profile([&] {
             filch::parallel_pipeline(
                 max_in_flight, [&] { return left-- > 0 ? std::optional(0) : std::nullopt; },
                 filch::stage::parallel([](int item) { return spend(9ms), item; }),
                 filch::stage::ordered([](int) { spend(1ms); }));
           })
        .span;
  };
  CHECK(span_with(100) == 109ms);
  CHECK(span_with(2) == 501ms);
  CHECK(span_with(1) == 1000ms);
}

TEST_CASE("code that sizes itself by the pool is profiled as on a large machine") {
  const filch::Profile sized = exact_profile(
      [] { filch::parallel_for(0, filch::ForkJoinPool::current().parallelism(), [](int) { spend(1ms); }); });
  CHECK(sized.parallelism() == 128);
}

TEST_CASE("the bounds on speed-up follow from work and span") {
  const filch::Profile known{.work = 100ms, .span = 10ms, .burdened_span = 20ms};
  CHECK(known.speed_up(4).most == 4);
  CHECK(known.speed_up(64).most == 10);
  CHECK(known.speed_up(4).least == doctest::Approx(2.5));
  CHECK(known.to_string().find("    4  2.5 to 4.0\n") != std::string::npos);
  CHECK(known.to_string().ends_with("  128  4.8 to 10.0\n"));
  CHECK_THROWS_AS(static_cast<void>(known.speed_up(0)), std::invalid_argument);
}

TEST_CASE("a profile uses the steady clock unless it is given another") {
  const auto nap = [] { std::this_thread::sleep_for(2ms); };
  const filch::Profile naps = filch::profile([&] { filch::join(nap, nap); });
  CHECK(naps.span >= 2ms);
  CHECK(naps.work >= naps.span + 1ms);
}

TEST_CASE("a profile passes failures on, and owns up to work that it did not see") {
  const auto fail = [] { throw std::runtime_error("failed"); };
  CHECK(test::message_of([&] { exact_profile([&] { filch::join(fail, [] {}); }); }) == "failed");
  CHECK(test::message_of([&] { exact_profile([&] { filch::join([] {}, fail); }); }) == "failed");
  CHECK(!exact_profile([] { filch::ForkJoinPool::current().submit([] {}).get(); }).is_complete);
  CHECK(!exact_profile([] {
           std::latch stolen(1);
           filch::join([&] { filch::blocking([&] { stolen.wait(); }); }, [&] { stolen.count_down(); });
         }).is_complete);
}
