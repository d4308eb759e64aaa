#include <filch/fork_join_pool.hpp>
#include <latch>

#include "support/helpers.hpp"

TEST_CASE("a fork that another thread runs counts as a steal") {
  filch::ForkJoinPool pool{{.parallelism = 2}};
  for (std::uint64_t round = 1; round <= 3; ++round) {
    std::latch stolen(1);
    pool.invoke([&] { filch::join([&] { stolen.wait(); }, [&] { stolen.count_down(); }); });
    CHECK(pool.activity().steals == round);
  }
}

TEST_CASE("forks that stay with their owner cost no steal and no system call") {
  filch::ForkJoinPool pool{{.parallelism = 1}};
  pool.invoke([] { filch::join([] {}, [] {}); });
  CHECK(pool.activity().steals == 0);
  CHECK(pool.activity().system_calls() == 0);
}

TEST_CASE("waking a worker from outside counts for the worker's pool") {
  filch::ForkJoinPool pool{{.parallelism = 1}};
  pool.execute([] {});
  // A worker that has not fallen asleep yet needs no waking.
  test::spin_until([&] {
    pool.execute([] {});
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return pool.activity().wakes != 0 && pool.activity().futex_wakes != 0;
  });
  CHECK(pool.activity().futex_waits != 0);
}
