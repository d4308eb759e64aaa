// The order that each queue keeps, and the memory that it takes.
#include <algorithm>
#include <numeric>

#include "support/allocations.hpp"
#include "support/thread_pool.hpp"

namespace queue_test {

using namespace filch;
using namespace test;

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__) || __has_feature(thread_sanitizer) || \
    __has_feature(address_sanitizer)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif
constexpr int flood = is_sanitized ? 300'000 : 10'000'000;

/// What running 0 to `count` - 1 through `queue` gives, if they all wait together.
std::vector<int> order_through(const WorkQueue& queue, int count) {
  std::vector<int> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  if (queue.kind() == WorkQueue::Kind::custom) std::ranges::reverse(order);
  return order;
}

TEST_CASE("bounded and unbounded queues are first in, first out across producers") {
  for (const WorkQueue& queue : {WorkQueue::bounded(8), WorkQueue::unbounded()}) {
    std::vector<int> order;
    {
      ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue, .rejection = Rejection::block()}};
      std::atomic<int> turn{0};
      std::vector<std::jthread> producers;
      for (int first = 0; first < 3; ++first) {
        producers.emplace_back([&, first] {
          for (int i = first; i < 600; i += 3) {
            spin_until([&] { return turn == i; });
            pool.execute([&order, i] { order.push_back(i); });
            ++turn;
          }
        });
      }
    }
    CHECK(order == order_through(queue, 600));
  }
}

TEST_CASE("a priority queue runs the highest first, and equals in order") {
  std::string order;
  {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = WorkQueue::priority(16)}};
    const Stall stall(pool);
    for (const auto& [name, priority] :
         {std::pair{'d', 0}, {'f', -3}, {'b', 5}, {'e', 0}, {'c', 5}, {'a', 9}}) {
      pool.execute({.priority = priority}, [&order, letter = name] { order += letter; });
    }
  }
  CHECK(order == "abcdef");
}

TEST_CASE("a priority needs a queue that can honour it") {
  ThreadPoolExecutor pool;
  CHECK_THROWS_AS(pool.execute({.priority = 1}, do_nothing), std::invalid_argument);
}

TEST_CASE("an unordered queue keeps each producer's order, while cancelled tasks are swept out") {
  std::array<std::vector<int>, 3> orders;
  {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = WorkQueue::unordered(10'000)}};
    pool.prestart_core_threads();
    std::vector<std::jthread> producers;
    for (std::vector<int>& order : orders) {
      producers.emplace_back([&] {
        for (int i = 0; i < 2000; ++i) {
          pool.execute([&order, i] { order.push_back(i); });
          for (int j = 0; j < 2; ++j) pool.submit(do_nothing).cancel();
        }
      });
    }
  }
  for (const std::vector<int>& order : orders) CHECK(order == order_through(WorkQueue::unbounded(), 2000));
}

TEST_CASE("shutdown_now returns the live tasks in the queue's order") {
  with_each_queue(1000, [](const WorkQueue& queue) {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
    const Stall stall(pool);
    std::vector<int> order;
    for (int i = 0; i < 600; ++i) {
      pool.execute([&order, text = std::to_string(i)] { order.push_back(std::stoi(text)); });
      for (int j = 0; j < 3; ++j) pool.submit(do_nothing).cancel();
    }
    std::vector<Task> left = pool.shutdown_now();
    CHECK(left.size() == 600);
    for (Task& task : left) task();
    CHECK(order == order_through(queue, 600));
  });
}

TEST_CASE("a custom queue that throws loses nothing") {
  struct Picky : NewestFirst {
    void push(QueuedTask&& task) override {
      if (task.priority() < 0) throw std::runtime_error("too low");
      NewestFirst::push(std::move(task));
    }
  };
  ThreadPoolExecutor pool{
      {.core_threads = 1, .queue = WorkQueue::custom(1, [] { return std::make_unique<Picky>(); })}};
  const Stall stall(pool);
  CHECK(message_of([&] { pool.submit({.priority = -1}, do_nothing); }) == "too low");
  CHECK(pool.try_execute(do_nothing));
  CHECK_FALSE(pool.try_execute(do_nothing));
}

TEST_CASE("a task's move constructor and destructor may use the pool") {
  struct Meddler {
    explicit Meddler(ThreadPoolExecutor& pool_) : pool(&pool_) {}
    Meddler(Meddler&& other) noexcept : pool(other.pool) { pool->execute(do_nothing); }
    ~Meddler() { pool->execute(do_nothing); }
    void operator()() const {}
    ThreadPoolExecutor* pool;
  };
  with_each_queue(10'000, [](const WorkQueue& queue) {
    ThreadPoolExecutor pool{{.core_threads = 2, .queue = queue}};
    for (int i = 0; i < 100; ++i) pool.execute(Meddler(pool));
    pool.wait_idle();
    CHECK(pool.stats().completed == pool.stats().submitted);
  });
}

TEST_CASE("in the steady state, execute of 40 bytes and submit allocate nothing") {
  for (const WorkQueue& queue :
       {WorkQueue::bounded(1000), WorkQueue::priority(1000), WorkQueue::unordered(1000)}) {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
    const auto shared = std::make_shared<int>();
    const auto load = [&](int pairs) {
      for (int i = 0; i < pairs; ++i) {
        pool.execute([bytes = std::array<char, 40>()] { static_cast<void>(bytes); });
        pool.execute([shared, bytes = std::array<char, 24>()] { static_cast<void>(bytes); });
      }
    };
    const auto submit = [&] { return pool.submit([] { return 1; }); };
    {
      const Stall stall(pool);
      load(500);
    }
    pool.wait_idle();
    {
      const Stall stall(pool);
      for (int i = 0; i < 1000; ++i) submit();
    }
    pool.wait_idle();
    const std::int64_t before = allocations();
    for (int round = 0; round < 50; ++round) {
      load(200);
      pool.wait_idle();
    }
    for (int i = 0; i < 1000; ++i) submit().get();
    // Under a sanitizer no block is recycled, so a future or a capture with a destructor costs one.
    CHECK(allocations() - before == (is_sanitized ? 50 * 200 + 1000 : 0));
  }
}

TEST_CASE("memory follows neither the capacity nor the largest burst") {
  for (const WorkQueue& queue : {WorkQueue::bounded(1'000'000'000), WorkQueue::priority(1'000'000'000)}) {
    const std::int64_t before = live_bytes();
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
    Stall stall(pool);
    CHECK(live_bytes() - before < 100'000);
    for (int i = 0; i < 100'000; ++i) pool.execute([boxed = std::string()] {});
    CHECK(live_bytes() - before > 10'000'000);
    stall.open();
    pool.wait_idle();
    CHECK(live_bytes() - before < 1'500'000);
  }
}

TEST_CASE("memory does not follow the number of cancelled tasks") {
  with_each_queue(10, [](const WorkQueue& queue) {
    ThreadPoolExecutor pool{{.core_threads = 1, .queue = queue}};
    const Stall stall(pool);
    pool.execute(do_nothing);
    const std::int64_t before = live_bytes();
    for (int i = 0; i < 20'000; ++i) pool.submit(do_nothing).cancel();
    CHECK(live_bytes() - before < 100'000);
  });
}

TEST_CASE(
    "ten million tasks (fewer under a sanitizer) pushed at a slow fixed pool all run, in bounded memory") {
  const std::int64_t before = live_bytes();
  std::atomic<int> ran{0};
  std::int64_t peak = 0;
  {
    ThreadPoolExecutor pool{presets::fixed(2)};
    for (int i = 0; i < flood; ++i) {
      pool.execute([&ran, i] {
        ++ran;
        if (i % 500 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
      });
      if (i % 1024 == 0) peak = std::max(peak, live_bytes() - before);
    }
  }
  CHECK(ran == flood);
  CHECK(peak < 5'000'000);
}

}  // namespace queue_test
