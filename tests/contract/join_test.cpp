// join and fork: results, failures, and that every fork can be stolen.
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <filch/fork_join_pool.hpp>
#include <latch>
#include <memory>
#include <random>

#include "support/allocations.hpp"
#include "support/helpers.hpp"

namespace join_test {

using filch::ForkJoinPool;

int fib(int n) {
  if (n < 2) return n;
  const auto [a, b] = filch::join([n] { return fib(n - 1); }, [n] { return fib(n - 2); });
  return a + b;
}

int fib_by_fork(int n, bool in_order) {
  if (n < 2) return n;
  auto a = filch::fork([=] { return fib_by_fork(n - 1, in_order); });
  auto b = filch::fork([=] { return fib_by_fork(n - 2, in_order); });
  const int first = in_order ? a.join() : b.join();
  return first + (in_order ? b.join() : a.join());
}

int descend(int depth) {
  if (depth == 0) return 0;
  const auto deeper = [depth] { return descend(depth - 1); };
  const auto one = [] { return 1; };
  const auto [a, b] = depth % 3 == 0 ? filch::join(one, deeper) : filch::join(deeper, one);
  return a + b;
}

/// Joins `f` and `g` so that `g` is certain to run on another thread.
template <class F, class G>
auto join_stolen(F f, G g) {
  std::latch started(1);
  return filch::join([&] { return started.wait(), f(); }, [&] { return started.count_down(), g(); });
}

TEST_CASE("join and fork compute what the serial program does") {
  for (const int threads : {1, 2, 8, 64}) {
    ForkJoinPool pool{{.parallelism = threads}};
    CHECK(pool.invoke([] { return fib(24); }) == 46368);
    CHECK(pool.invoke([] { return fib_by_fork(20, true); }) == 6765);
    CHECK(pool.submit([] { return fib_by_fork(20, false); }).get() == 6765);
  }
  CHECK(fib(20) == 6765);
  CHECK(fib_by_fork(15, true) == 610);
}

TEST_CASE("join returns any number of results of any movable type") {
  auto [nothing, text, pointer] =
      filch::join([] {}, [] { return std::string(100, 'x'); }, [] { return std::make_unique<int>(7); });
  static_assert(std::is_same_v<decltype(nothing), std::monostate>);
  CHECK(text.size() == 100);
  CHECK(*pointer == 7);

  ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    const auto large = [] { return std::array<int, 100>{5}; };
    CHECK(std::get<1>(join_stolen([] {}, large))[0] == 5);
    CHECK(*std::get<1>(join_stolen([] {}, [] { return std::make_unique<int>(3); })) == 3);
    CHECK(filch::fork([copy = large(), owned = std::make_unique<int>(1)] {
            return copy[0] + *owned;
          }).join() == 6);
  });
}

TEST_CASE("join calls a named callable itself, not a copy") {
  auto count = [calls = 0]() mutable { return ++calls; };
  filch::join([] {}, count);
  CHECK(count() == 2);
}

TEST_CASE("every fork can be stolen although its owner never calls filch again") {
  for (const int threads : {2, 8}) {
    ForkJoinPool pool{{.parallelism = threads}};
    for (const int count : {1, 2, 1000}) {
      pool.invoke([&] {
        fib(18);  // Teaches the deque to keep forks private.
        std::latch done(count);
        const auto arrive = [&] { done.count_down(); };
        std::vector<decltype(filch::fork(arrive))> forks;
        for (int i = 0; i < count; ++i) forks.push_back(filch::fork(arrive));
        done.wait();
        CHECK(done.try_wait());
      });
    }
  }
}

TEST_CASE("a fork made outside any pool is stolen by the common pool") {
  std::latch done(1);
  auto forked = filch::fork([&] { return done.count_down(), &ForkJoinPool::current(); });
  done.wait();
  CHECK(forked.join() == &ForkJoinPool::common());
  CHECK_THROWS_AS(forked.join(), std::logic_error);
}

TEST_CASE("forks are joined in any order, and their memory is given back") {
  for (const int threads : test::thread_counts) {
    ForkJoinPool pool{{.parallelism = threads}};
    pool.invoke([] {
      const auto make = [](int i) { return filch::fork([i] { return i; }); };
      std::vector<decltype(make(0))> forks;
      std::vector<std::size_t> order(50'000);
      forks.reserve(order.size());
      const std::int64_t before = test::live_bytes();
      for (std::size_t i = 0; i < order.size(); ++i) forks.push_back(make(static_cast<int>(order[i] = i)));
      std::shuffle(order.begin(), order.end(), std::mt19937(1));
      CHECK(
          std::ranges::all_of(order, [&](std::size_t i) { return forks[i].join() == static_cast<int>(i); }));
      CHECK(test::live_bytes() - before < 500'000);
    });
  }
}

TEST_CASE("another thread can join a fork that nobody has stolen") {
  ForkJoinPool pool{{.parallelism = 1, .max_spare_threads = 0}};
  pool.invoke([] {
    fib(18);
    const auto id = [] { return std::this_thread::get_id(); };
    std::vector<decltype(filch::fork(id))> forks;
    for (int i = 0; i < 10; ++i) forks.push_back(filch::fork(id));
    std::thread([&] { CHECK(forks.back().join() == id()); }).join();
  });
}

TEST_CASE("of the exceptions in a join, the first in program order wins, after the others have exited") {
  ForkJoinPool pool{{.parallelism = 2}};
  pool.invoke([] {
    std::latch first_threw(1);
    bool second_exited = false;
    const auto first = [&] { first_threw.count_down(), throw std::runtime_error("first"); };
    const auto second = [&] { first_threw.wait(), second_exited = true, throw std::runtime_error("second"); };
    CHECK(test::message_of([&] { join_stolen(first, second); }) == "first");
    CHECK(second_exited);
    CHECK(test::message_of([&] { join_stolen([] {}, second); }) == "second");
  });
}

TEST_CASE("a failure in a join skips the callables that have not started") {
  ForkJoinPool serial{{.parallelism = 1}};
  const auto fail = [] { throw 42; };
  bool ran = false;
  const auto run = [&] { ran = true; };
  CHECK_THROWS_AS(serial.invoke([&] { filch::join(fail, run); }), int);
  CHECK_THROWS_AS(serial.invoke([&] { filch::join([] {}, fail, run); }), int);
  CHECK(!ran);
}

TEST_CASE("a fork that goes out of scope waits, and rethrows unless already unwinding") {
  test::ErrorLog errors;
  ForkJoinPool pool{{.parallelism = 2, .on_error = errors.handler()}};
  const auto fail = [] { throw std::runtime_error("fork"); };
  pool.invoke([&] {
    CHECK(test::message_of([&] { const auto forked = filch::fork(fail); }) == "fork");
    CHECK(test::message_of([&] {
            const auto forked = filch::fork(fail);
            throw std::runtime_error("scope");
          }) == "scope");
  });
  CHECK(errors.messages() == std::vector<std::string>{"fork"});
}

TEST_CASE("a fork of a small closure allocates nothing") {
  ForkJoinPool pool{{.parallelism = 2, .max_spare_threads = 0}};
  const auto work = [] {
    join_stolen([] {}, [] {});
    filch::TaskGroup group;
    for (int i = 0; i < 100; ++i) group.run([owned = std::unique_ptr<int>()] { fib(8); });
    return fib(20) + fib_by_fork(15, true);
  };
  // Both workers exist once two tasks have met.
  std::latch met(2);
  for (int i = 0; i < 2; ++i) pool.execute([&] { met.arrive_and_wait(); });
  pool.wait_idle();
  pool.invoke([] {});  // So does the outside caller's deque, once it has called.
  const std::int64_t before = test::allocations();
  pool.invoke(work);
  CHECK(test::allocations() == before);
}

TEST_CASE("recursion 20,000 joins deep runs on the default stacks") {
  for (const int threads : test::thread_counts) {
    ForkJoinPool pool{{.parallelism = threads}};
    CHECK(pool.submit([] { return descend(20'000); }).get() == 20'000);
  }
}

TEST_CASE("stolen work uses the outside caller's floating-point mode") {
  ForkJoinPool pool{{.parallelism = 2}};
  const auto mode = [] { return std::fegetround(); };
  for (const int rounding : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD}) {
    std::fesetround(rounding);
    pool.invoke([&] { CHECK(std::get<1>(join_stolen([] {}, mode)) == rounding); });
    std::latch done(1);
    filch::TaskGroup group{pool};
    group.run([&] {
      CHECK(std::get<1>(join_stolen([] {}, mode)) == rounding);
      done.count_down();
    });
    done.wait();
    group.wait();
    CHECK(pool.submit(mode).get() == FE_TONEAREST);
  }
  std::fesetround(FE_TONEAREST);
}

}  // namespace join_test
