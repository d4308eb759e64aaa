// invoke_all and invoke_any.
#include <ranges>

#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;
using Bodies = std::vector<std::function<int(std::stop_token)>>;

namespace {

int gives_seven(const std::stop_token& /*stop*/) { return 7; }
int gives_boom(const std::stop_token& /*stop*/) { return boom(); }

/// Bodies that run until they are stopped, and are slow to leave.
struct Lingerers {
  std::atomic<int> inside = 0;

  std::function<int(std::stop_token)> body() {
    return [this](const std::stop_token& stop) -> int {
      ++inside;
      await_stop(stop);
      for (int pause = 0; pause < 20; ++pause) std::this_thread::yield();
      --inside;
      throw filch::Cancelled();
    };
  }
};

}  // namespace

TEST_CASE("invoke_all returns every future, ready and in order, from any range") {
  for_each_pool([](Rig& rig) {
    CHECK(rig.pool->invoke_all(Bodies{}).empty());
    auto futures = rig.pool->invoke_all(Bodies{gives_boom, gives_seven});
    CHECK((futures.at(0).ready() && futures.at(1).ready()));
    CHECK_THROWS_WITH(futures[0].get(), "boom");
    CHECK(futures[1].get() == 7);

    const auto move_only = [](int n) { return [owned = std::make_unique<int>(n)] { return *owned; }; };
    auto view = std::views::iota(0, 100) | std::views::transform(move_only);
    int expected = 0;
    for (filch::Future<int>& future : rig.pool->invoke_all(view)) CHECK(future.get() == expected++);
    CHECK(expected == 100);
  });
}

TEST_CASE("a timed invoke_all cancels what is unfinished, and returns when the started bodies have exited") {
  for_each_pool([](Rig& rig) {
    Lingerers lingerers;
    auto futures = rig.pool->invoke_all(Bodies(12, lingerers.body()), 2ms);
    CHECK(lingerers.inside == 0);
    CHECK(futures.size() == 12);
    for (filch::Future<int>& future : futures) CHECK_THROWS_AS(future.get(), filch::Cancelled);
  });
}

TEST_CASE("the time-out of a batch also ends its wait for room") {
  filch::ThreadPoolExecutor pool{
      {.core_threads = 1, .queue = filch::WorkQueue::bounded(1), .rejection = filch::Rejection::block()}};
  Lingerers lingerers;
  const Bodies bodies(4, lingerers.body());
  auto futures = pool.invoke_all(bodies, 2ms);
  CHECK_THROWS_AS(futures.at(3).get(), filch::Cancelled);
  CHECK_THROWS_AS(pool.invoke_any(bodies, 2ms), filch::TimedOut);
  CHECK(adds_up(pool.stats()));
}

TEST_CASE("a batch that is refused midway throws only after its started bodies have exited") {
  for_each_pool([](Rig& rig) {
    rig.remake({.capacity = 16});
    Lingerers lingerers;
    const Bodies bodies(2000, lingerers.body());
    CHECK_THROWS_AS(rig.pool->invoke_all(bodies), filch::RejectedExecution);
    CHECK(lingerers.inside == 0);
    CHECK_THROWS_AS(rig.pool->invoke_any(bodies), filch::RejectedExecution);
    CHECK(lingerers.inside == 0);
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("invoke_any gives the first success, stops the rest and reports no loser") {
  for_each_pool([](Rig& rig) {
    Lingerers lingerers;
    Bodies bodies(static_cast<std::size_t>(rig.threads) - 1, lingerers.body());
    bodies.insert(bodies.end(), {gives_boom, gives_seven, gives_boom});
    CHECK(rig.pool->invoke_any(bodies) == 7);
    CHECK(lingerers.inside == 0);
    CHECK(rig.reported().empty());

    int runs = 0;
    rig.pool->invoke_any(std::array{[&] { ++runs; }});
    CHECK(runs == 1);
  });
}

TEST_CASE("invoke_any throws if all fail, if time runs out, or if there is nothing to run") {
  for_each_pool([](Rig& rig) {
    CHECK_THROWS_WITH(rig.pool->invoke_any(Bodies{gives_boom, gives_boom}), "boom");
    Lingerers lingerers;
    CHECK_THROWS_AS(rig.pool->invoke_any(Bodies(12, lingerers.body()), 2ms), filch::TimedOut);
    CHECK(lingerers.inside == 0);
    CHECK_THROWS_AS(rig.pool->invoke_any(Bodies{gives_seven}, 0s), filch::TimedOut);
    CHECK_THROWS_AS(rig.pool->invoke_any(Bodies{}), std::invalid_argument);
    CHECK(rig.reported().empty());
  });
}

TEST_CASE("a pool's thread runs the later tasks of its batch while an earlier one runs elsewhere") {
  filch::ThreadPoolExecutor pool{{.core_threads = 2}};
  std::latch first_started(1);
  std::latch second_ran(1);
  const auto body = [&](int index) {
    if (index == 1) first_started.wait();
    return [&, index] {
      (index == 0 ? first_started : second_ran).count_down();
      second_ran.wait();
    };
  };
  auto bodies = std::views::iota(0, 2) | std::views::transform(body);
  CHECK(pool.submit([&] { return pool.invoke_all(bodies).size(); }).get() == 2);
}

}  // namespace test
