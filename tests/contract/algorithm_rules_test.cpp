// What holds for every algorithm: failures, stop tokens, nesting and running out of memory.
#include <cfenv>
#include <list>
#include <map>
#include <optional>

#include "support/algorithms.hpp"
#include "support/allocations.hpp"

namespace algorithm_rules_test {

using Visit = std::function<void(std::size_t)>;
using Stop = const std::stop_token&;

/// Each calls `visit` at least once for nearly every number below `length`.
const std::map<std::string, void (*)(std::size_t length, const Visit&, Stop)> algorithms{
    {"for",
     [](std::size_t n, const Visit& visit, Stop stop) { filch::parallel_for(0, n, visit, {.stop = stop}); }},
    {"for 2D",
     [](std::size_t n, const Visit& visit, Stop stop) {
       const auto visit_rows = [&](auto tile) {
         for (const std::size_t row : tile.rows().indices()) visit(row);
       };
       filch::parallel_for(filch::Blocked2D<std::size_t>{{0, n}, {0, 1}}, visit_rows, {.stop = stop});
     }},
    {"for_each",
     [](std::size_t n, const Visit& visit, Stop stop) {
       const auto indices = filch::Blocked{0, n}.indices();
       filch::parallel_for_each(std::list(indices.begin(), indices.end()), visit, {.stop = stop});
     }},
    {"transform",
     [](std::size_t n, const Visit& visit, Stop stop) {
       filch::parallel_transform(filch::Blocked{0, n}.indices(), std::vector<int>(n).begin(),
                                 [&](std::size_t i) { return visit(i), 1; }, {.stop = stop});
     }},
    {"copy_if",
     [](std::size_t n, const Visit& visit, Stop stop) {
       filch::parallel_copy_if(filch::Blocked{0, n}.indices(), std::vector<std::size_t>(n).begin(),
                               [&](std::size_t i) { return visit(i), true; }, {.stop = stop});
     }},
    {"find_if",
     [](std::size_t n, const Visit& visit, Stop stop) {
       static_cast<void>(filch::parallel_find_if(
           filch::Blocked{0, n}.indices(), [&](std::size_t i) { return visit(i), false; }, {.stop = stop}));
     }},
    {"reduce",
     [](std::size_t n, const Visit& visit, Stop stop) {
       filch::parallel_reduce(0, n, 0, [&](std::size_t i) { return visit(i), 1; }, std::plus{},
                              {.stop = stop});
     }},
    {"scan",
     [](std::size_t n, const Visit& visit, Stop stop) {
       filch::parallel_inclusive_scan(filch::Blocked{0, n}.indices(), std::vector<std::size_t>(n).begin(),
                                      [&](std::size_t, std::size_t i) { return visit(i), i; },
                                      {.stop = stop});
     }},
    {"pipeline",
     [](std::size_t n, const Visit& visit, Stop stop) {
       std::size_t next = 0;
       filch::parallel_pipeline(
           {.max_in_flight = 8, .stop = stop},
           [&] { return next < n ? std::optional(next++) : std::nullopt; },
           filch::stage::parallel(std::cref(visit)));
     }},
    {"graph",
     [](std::size_t n, const Visit& visit, Stop stop) {
       filch::TaskGraph graph;
       for (std::size_t i = 0; i < n; ++i) graph.add([&visit, i] { visit(i); });
       graph.run({.stop = stop});
     }},
};

void on_each_algorithm(const std::function<void(decltype(algorithms)::mapped_type)>& check) {
  test::on_each_pool([&] {
    for (const auto& entry : algorithms) {
      CAPTURE(entry.first);
      check(entry.second);
    }
  });
}

bool is_alone() { return filch::ForkJoinPool::current().parallelism() == 1; }

TEST_CASE("an algorithm rethrows once every started call has exited, and skips the rest") {
  on_each_algorithm([](auto algorithm) {
    std::atomic<int> calls{0};
    std::atomic<int> inside{0};
    std::atomic<bool> has_thrown{false};
    const auto visit = [&](std::size_t) {
      if (calls++ == 0) {
        test::spin_until([&] { return is_alone() || inside > 0; });
        has_thrown = true;
        throw std::runtime_error("broken");
      }
      ++inside;
      test::spin_until([&] { return has_thrown.load(); });
      --inside;
    };
    CHECK(test::message_of([&] { algorithm(2000, visit, {}); }) == "broken");
    CHECK(inside == 0);
    if (is_alone()) CHECK(calls == 1);
  });
}

TEST_CASE("an algorithm's stolen work uses a rounding mode that was set inside the pool") {
  on_each_algorithm([](auto algorithm) {
    for (const int rounding : {FE_UPWARD, FE_TONEAREST}) {
      std::fesetround(rounding);
      std::atomic<int> calls{0};
      std::atomic<int> wrong{0};
      const auto visit = [&](std::size_t) {
        if (calls++ == 0) test::spin_until([&] { return is_alone() || calls > 1; });
        if (std::fegetround() != rounding) ++wrong;
      };
      algorithm(2000, visit, {});
      CHECK(wrong == 0);
    }
  });
}

TEST_CASE("an algorithm that is given a group's token is cut short when the group is cancelled") {
  on_each_algorithm([](auto algorithm) {
    filch::TaskGroup group;
    std::string thrown;
    group.run([&](Stop stop) {
      thrown = test::message_of([&] { algorithm(2000, [&](std::size_t) { group.cancel(); }, stop); });
    });
    CHECK_THROWS_AS(group.wait(), filch::Cancelled);
    CHECK(thrown == "filch: cancelled");
  });
}

TEST_CASE("an algorithm that its stop token cuts short throws Cancelled, unless it has a real failure") {
  on_each_algorithm([](auto algorithm) {
    std::stop_source stop;
    std::atomic<int> calls{0};
    const auto visit = [&](std::size_t) { ++calls, stop.request_stop(); };
    CHECK_THROWS_AS(algorithm(2000, visit, stop.get_token()), filch::Cancelled);
    CHECK(calls < 1500);

    calls = 0;
    CHECK_THROWS_AS(algorithm(2000, visit, stop.get_token()), filch::Cancelled);
    CHECK(calls == 0);

    stop = {};
    const auto stop_and_fail = [&](std::size_t) {
      stop.request_stop();
      throw std::runtime_error("real");
    };
    CHECK(test::message_of([&] { algorithm(2000, stop_and_fail, stop.get_token()); }) == "real");
  });
}

TEST_CASE("every algorithm nests in every other, even under a mutex") {
  on_each_algorithm([](auto outer) {
    for (const auto& entry : algorithms) {
      std::mutex mutex;
      std::vector<std::atomic<bool>> seen(5 * 20);
      const auto visit = [&](std::size_t i) {
        const std::scoped_lock lock(mutex);
        entry.second(20, [&](std::size_t j) { seen[i * 20 + j] = true; }, {});
      };
      outer(5, visit, {});
      CHECK(seen[1 * 20 + 1]);
      CHECK(seen[4 * 20 + 19]);
    }
  });
}

TEST_CASE("cancelling a group does not cut short an algorithm in one of its running tasks") {
  on_each_algorithm([](auto algorithm) {
    bool has_returned = false;
    filch::TaskGroup group;
    group.run([&] {
      algorithm(100, [&](std::size_t) { group.cancel(); }, {});
      has_returned = true;
    });
    CHECK_THROWS_AS(group.wait(), filch::Cancelled);
    CHECK(has_returned);
  });
}

TEST_CASE("an algorithm that runs out of memory throws std::bad_alloc and leaks nothing") {
  filch::ForkJoinPool pool{{.parallelism = 1}};
  const Visit nothing = [](std::size_t) {};
  pool.invoke([&] {
    for (const auto& entry : algorithms) {
      CAPTURE(entry.first);
      entry.second(20, nothing, {});
      for (std::int64_t n = 1;; ++n) {
        const std::int64_t bytes = test::live_bytes();
        bool has_thrown = false;
        bool was_struck = false;
        {
          const test::FailingAllocation failing(n);
          try {
            entry.second(20, nothing, {});
          } catch (const std::bad_alloc&) {
            has_thrown = true;
          }
          was_struck = failing.struck();
        }
        const std::int64_t leaked = test::live_bytes() - bytes;
        CHECK(leaked == 0);
        CHECK(has_thrown == was_struck);
        if (!was_struck) break;
      }
    }
  });
}

}  // namespace algorithm_rules_test
