// What each policy does with a task that a ThreadPoolExecutor cannot take.
#include <future>
#include <mutex>

#include "support/thread_pool.hpp"

namespace rejection_test {

using namespace filch;
using namespace test;
using namespace std::chrono_literals;

/// One held worker and a full queue, whose tasks add their letter to `order`.
struct FullPool {
  explicit FullPool(const Rejection& rejection, const WorkQueue& queue = WorkQueue::bounded(2))
      : pool{{.core_threads = 1, .queue = queue, .rejection = rejection, .on_error = errors.handler()}} {
    for (std::int64_t i = 0; i < queue.capacity(); ++i) queued.push_back(add(static_cast<char>('a' + i)));
  }

  Future<void> add(char letter, const TaskOptions& options = {}) {
    return pool.submit(options, [this, letter] {
      const std::scoped_lock lock(order_mutex);
      order += letter;
    });
  }

  /// Submits from a new thread, and returns once that submission has begun.
  std::future<std::optional<RejectReason>> add_from_producer(char letter, const TaskOptions& options = {}) {
    const std::uint64_t before = pool.stats().submitted;
    auto refusal =
        std::async(std::launch::async, [=, this] { return refusal_of([&] { add(letter, options); }); });
    spin_until([&] { return pool.stats().submitted > before; });
    return refusal;
  }

  std::string finish() {
    stall.open();
    pool.wait_idle();
    return order;
  }

  std::mutex order_mutex;  // A test may give the pool a second worker.
  std::string order;
  ErrorLog errors;
  ThreadPoolExecutor pool;
  Stall stall{pool};
  std::vector<Future<void>> queued;
};

TEST_CASE("abort throws, and the task never runs") {
  FullPool full(Rejection::abort());
  CHECK(refusal_of([&] { full.add('c'); }) == RejectReason::saturated);
  CHECK(full.finish() == "ab");
  CHECK(full.pool.stats().rejected == 1);
  CHECK(full.errors.messages().empty());
}

TEST_CASE("caller_runs runs the task on the submitter, and its failure is seen once") {
  FullPool full(Rejection::caller_runs());
  CHECK(full.pool.submit([] { return std::this_thread::get_id(); }).get() == std::this_thread::get_id());
  Future<void> read = full.pool.submit([] { throw std::runtime_error("read"); });
  CHECK(message_of([&] { read.get(); }) == "read");
  full.pool.execute([] { throw std::runtime_error("executed"); });
  full.pool.submit([] { throw std::runtime_error("unread"); });
  CHECK(full.errors.messages() == std::vector<std::string>{"executed", "unread"});
  CHECK(full.pool.stats().rejected == 4);
}

TEST_CASE("discard drops the task, before and after shutdown, and its future says why") {
  FullPool full(Rejection::discard());
  Future<void> dropped = full.add('c');
  CHECK(refusal_of([&] { dropped.get(); }) == RejectReason::saturated);
  full.pool.shutdown();
  dropped = full.add('d');
  CHECK(refusal_of([&] { dropped.get(); }) == RejectReason::shut_down);
  CHECK(full.finish() == "ab");
}

TEST_CASE("discard_oldest drops the task that has waited longest") {
  with_each_queue(2, [](const WorkQueue& queue) {
    FullPool full(Rejection::discard_oldest(), queue);
    full.add('c');
    CHECK(refusal_of([&] { full.queued[0].get(); }) == RejectReason::saturated);
    CHECK(full.finish() == (queue.kind() == WorkQueue::Kind::custom ? "cb" : "bc"));
  });
}

TEST_CASE("discard_oldest drops the least urgent of a priority queue") {
  FullPool full(Rejection::discard_oldest(), WorkQueue::priority(2));
  full.queued.push_back(full.add('c', {.priority = -1}));
  full.add('d', {.priority = 1});
  CHECK(full.finish() == "db");
}

TEST_CASE("discard_oldest drops one task for one, passing over cancelled ones and a lowered capacity") {
  FullPool full(Rejection::discard_oldest(), WorkQueue::bounded(4));
  full.queued[0].cancel();
  full.pool.set_queue_capacity(1);
  full.add('e');
  CHECK(full.finish() == "cde");
}

TEST_CASE("block waits until there is room, however it comes, and is not counted as queued") {
  const std::array<std::function<void(FullPool&)>, 4> ways{
      [](FullPool& full) { full.stall.open(); }, [](FullPool& full) { full.queued[0].cancel(); },
      [](FullPool& full) { full.pool.set_queue_capacity(100); },
      [](FullPool& full) { full.pool.resize(1, 2); }};
  for (const int capacity : {2, 20}) {
    for (const auto& make_room : ways) {
      FullPool full(Rejection::block(), WorkQueue::bounded(capacity));
      auto producer = std::async(std::launch::async, [&] { full.pool.submit(do_nothing); });
      CHECK(producer.wait_for(5ms) == std::future_status::timeout);
      CHECK(full.pool.stats().queued == capacity);
      make_room(full);
      producer.get();
      full.finish();
      CHECK(full.pool.stats().rejected == 0);
    }
  }
}

TEST_CASE("blocked producers use no CPU, and all get their turn") {
  FullPool full(Rejection::block());
  std::vector<std::future<std::optional<RejectReason>>> producers;
  for (int i = 0; i < 8; ++i) producers.push_back(full.add_from_producer('x'));
  const long before = sleeps();
  std::this_thread::sleep_for(50ms);
  CHECK(sleeps() - before < 25);
  CHECK(full.finish() == "abxxxxxxxx");
}

TEST_CASE("a stop request releases a blocked producer") {
  FullPool full(Rejection::block());
  std::stop_source stop;
  auto producer = full.add_from_producer('c', {.stop = stop.get_token()});
  stop.request_stop();
  CHECK_FALSE(producer.get());
  CHECK_FALSE(full.pool.try_execute(do_nothing));
  CHECK(full.finish() == "ab");
}

TEST_CASE("block_for throws when its time is over, and not before") {
  for (const int capacity : {2, 20}) {
    FullPool full(Rejection::block_for(10ms), WorkQueue::bounded(capacity));
    const auto start = std::chrono::steady_clock::now();
    CHECK(refusal_of([&] { full.add('x'); }) == RejectReason::saturated);
    CHECK(std::chrono::steady_clock::now() - start >= 10ms);
  }
}

TEST_CASE("a pool's own worker does not block on it") {
  ThreadPoolExecutor pool{
      {.core_threads = 1, .queue = WorkQueue::handoff(), .rejection = Rejection::block()}};
  CHECK(pool.submit([&] { return refusal_of([&] { pool.execute(do_nothing); }); }).get() ==
        RejectReason::saturated);
}

TEST_CASE("after shutdown every built-in policy but discard throws") {
  for (const Rejection& policy : {Rejection::abort(), Rejection::caller_runs(), Rejection::discard_oldest(),
                                  Rejection::block(), Rejection::block_for(1h)}) {
    FullPool full(policy);
    full.pool.shutdown();
    CHECK(refusal_of([&] { full.add('c'); }) == RejectReason::shut_down);
    CHECK(full.finish() == "ab");
  }
}

TEST_CASE("shutdown throws in producers that are blocked already") {
  FullPool full(Rejection::block());
  std::array producers{full.add_from_producer('c'), full.add_from_producer('d')};
  full.pool.shutdown();
  for (auto& producer : producers) CHECK(producer.get() == RejectReason::shut_down);
}

TEST_CASE("a custom policy gets the task, the reason and the pool") {
  std::vector<Task> kept;
  std::vector<RejectReason> reasons;
  FullPool full(Rejection::abort());
  full.pool.set_rejection(Rejection::custom([&](Task task, RejectReason reason, ThreadPoolExecutor& pool) {
    CHECK(&pool == &full.pool);
    kept.push_back(std::move(task));
    reasons.push_back(reason);
  }));
  Future<void> retried = full.add('c');
  full.finish();
  full.pool.execute(std::move(kept[0]));
  retried.get();
  full.pool.shutdown();
  Future<void> dropped = full.add('d');
  kept.clear();
  CHECK(refusal_of([&] { dropped.get(); }) == RejectReason::shut_down);
  CHECK(reasons == std::vector{RejectReason::saturated, RejectReason::shut_down});
  CHECK(full.order == "abc");
}

TEST_CASE("a task that a custom policy drops gives RejectedExecution, even if its submitter is unwinding") {
  FullPool full(Rejection::custom([](Task, RejectReason, ThreadPoolExecutor&) {}));
  Future<void> dropped;
  const auto unwind = [&] {
    const std::shared_ptr<void> submits(nullptr, [&](void*) { dropped = full.add('c'); });
    throw std::runtime_error("unwinding");
  };
  CHECK_THROWS_WITH(unwind(), "unwinding");
  CHECK(refusal_of([&] { dropped.get(); }) == RejectReason::saturated);
}

TEST_CASE("a custom policy that is reached through an ExecutorRef may outlast the pool's handle") {
  std::optional<ThreadPoolExecutor> pool;
  std::optional<RunState> seen;
  const auto policy = [&](Task, RejectReason, ThreadPoolExecutor& given) {
    // As another thread might, just now.
    pool.emplace();
    seen = given.state();
  };
  pool.emplace(ThreadPoolOptions{.rejection = Rejection::custom(policy)}).shutdown();
  ExecutorRef(*pool).execute(do_nothing);
  CHECK(seen == RunState::terminated);
}

TEST_CASE("discard_oldest does not wait for a place that the submitter itself has yet to fill") {
  struct Resubmits {
    explicit Resubmits(std::function<void()>& once) : on_copy(&once) {}
    Resubmits(const Resubmits& other) noexcept : on_copy(other.on_copy) {
      std::exchange(*on_copy, do_nothing)();
    }
    void operator()() const {}
    std::function<void()>* on_copy;
  };
  for (const bool tries : {false, true}) {
    std::function<void()> on_copy = do_nothing;
    ThreadPoolExecutor pool{
        {.core_threads = 1, .queue = WorkQueue::bounded(1), .rejection = Rejection::discard_oldest()}};
    Stall stall(pool);
    const Resubmits body(on_copy);
    Task task = body;
    Future<void> inner;
    on_copy = [&] { inner = pool.submit(do_nothing); };
    if (tries) {
      CHECK(pool.try_execute(body));
    } else {
      // The first copy makes the Task that is submitted, and the second puts that in the queue.
      on_copy = [&, second = on_copy] { on_copy = second; };
      pool.execute(std::move(task));
    }
    stall.open();
    inner.get();
  }
}

TEST_CASE("what a custom policy throws reaches the submitter alone") {
  FullPool full(
      Rejection::custom([](Task, RejectReason, ThreadPoolExecutor&) { throw std::runtime_error("busy"); }));
  CHECK(message_of([&] { full.add('c'); }) == "busy");
  CHECK(full.errors.messages().empty());
}

}  // namespace rejection_test
