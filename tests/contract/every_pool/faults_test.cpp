// Whatever fails, the caller gets a clear error or a right result, no task is lost, and the pool still works.
#include <filch/parallel/for.hpp>
#include <support/allocations.hpp>

#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;

namespace {

/// Calls of every kind, each of which may fail for want of memory or threads. Its own accounts need neither.
class Ordeal {
 public:
  void put_through(Pool& pool, PoolKind kind) {
    const auto counted = [this] { return ++ran_, 7; };
    const auto large = [this, bytes = std::array<char, 200>{}](const std::stop_token&) {
      ran_ += 1 + bytes[0];
    };
    for (int task = 0; task < 3; ++task) attempt([&] { pool.execute(counted), ++accepted_; });
    attempt([&] { pool.execute(large), ++accepted_; });
    attempt([&] { pool.submit({.stop = std::stop_source().get_token()}, large), ++accepted_; });
    attempt([&] { pool.submit(seven).cancel(); });
    const auto combine = [&] {
      expect(pool.submit(seven).then(plus_one).then(pool, plus_one).share().get() == 9);
      filch::Future<int> futures[]{pool.submit(seven), pool.submit(seven)};
      expect(filch::when_any(filch::when_all(futures).get()).get().futures[1].get() == 7);
      expect(pool.invoke_all(std::array{seven, seven})[1].get() == 7);
      expect(pool.invoke_any(std::array{seven, seven}) == 7);
    };
    attempt(combine);
    attempt([&] { pool.submit(combine).get(); });
    if (kind == PoolKind::scheduled) use_timers(static_cast<filch::ScheduledThreadPoolExecutor&>(pool));
    if (kind == PoolKind::fork_join) use_forks(static_cast<filch::ForkJoinPool&>(pool));
  }

  void stop(Pool& pool) {
    attempt([&] { pool.execute([this] { ++ran_; }), ++accepted_; });
    attempt([&] {
      for (filch::Task& task : pool.shutdown_now()) task();
    });
    pool.await_termination();
  }

  void verify(const Pool& pool) const {
    CHECK(wrong_ == 0);
    CHECK(ran_ == accepted_);
    CHECK(adds_up(pool.stats()));
  }

  /// For failures that no caller was left to see.
  filch::ErrorHandler handler() {
    return [this](const std::exception_ptr& error) { attempt([&] { std::rethrow_exception(error); }); };
  }

 private:
  void use_timers(filch::ScheduledThreadPoolExecutor& timers) {
    attempt([&] { expect(timers.schedule(10us, seven).get() == 7); });
    attempt([&] { expect(timers.schedule(10us, timers, seven).get() == 7); });
    attempt([&] {
      const filch::PeriodicTask task = timers.schedule_at_fixed_rate(0s, 100us, seven);
      spin_until([&] { return task.runs() >= 2 || task.done(); });
    });
  }

  void use_forks(filch::ForkJoinPool& pool) {
    attempt([&] { expect(pool.invoke([] { return filch::join(seven, seven); }) == std::tuple(7, 7)); });
    attempt([&] {
      std::atomic<int> sum = 0;
      filch::TaskGroup group(pool);
      for (int task = 0; task < 3; ++task)
        group.run([&] { filch::parallel_for(0, 100, [&](int i) { sum += i; }); });
      group.wait();
      expect(sum == 3 * 4950);
    });
  }

  template <class F>
  void attempt(const F& f) {
    try {
      f();
    } catch (const std::bad_alloc&) {
    } catch (const filch::RejectedExecution& refusal) {
      expect(refusal.reason() != filch::RejectReason::saturated);
    } catch (...) {
      expect(false);
    }
  }

  void expect(bool is_right) { wrong_ += is_right ? 0 : 1; }

  std::atomic<int> accepted_ = 0;
  std::atomic<int> ran_ = 0;
  std::atomic<int> wrong_ = 0;
};

/// Throws from its `n`th copy or move.
struct Brittle {
  explicit Brittle(std::atomic<int>& n, std::atomic<int>& alive) : fuse(&n), count(&alive) { ++*count; }
  Brittle(const Brittle& other) : fuse(other.fuse), count(other.count) {
    if (--*fuse == 0) throw std::runtime_error("brittle");
    ++*count;
  }
  ~Brittle() { --*count; }
  Brittle operator()() const { return *this; }
  int operator()(const Brittle& /*value*/) const { return 7; }

  std::atomic<int>* fuse;
  std::atomic<int>* count;
};

}  // namespace

TEST_CASE("every pool survives the failure of its Nth allocation, for every N") {
  for (const PoolKind kind : pool_kinds) {
    for (const int threads : {1, 3}) {
      bool struck = true;
      for (std::int64_t n = 1; struck; ++n) {
        const Shape shape{kind, threads};
        INFO(shape.describe(), ", allocation ", n);
        Ordeal ordeal;
        const Setup setup{.on_error = ordeal.handler()};
        std::shared_ptr<Pool> pool;
        bool still_works = true;
        {
          const FailingAllocation failure(n);
          try {
            pool = shape.make(setup);
          } catch (const std::bad_alloc&) {
            continue;
          }
          ordeal.put_through(*pool, kind);
          pool->wait_idle();
          if (failure.struck()) still_works = pool->submit(seven).get() == 7;
          ordeal.stop(*pool);
          struck = failure.struck();
        }
        CHECK(still_works);
        ordeal.verify(*pool);
      }
    }
  }
}

TEST_CASE("every pool survives the failure of its Nth thread, or of all from the Nth on, for every N") {
  for_each_pool([](Rig& rig) {
    for (const bool keeps_failing : {false, true}) {
      for (int n = 1; n <= rig.threads + 1; ++n) {
        INFO("thread ", n);
        Ordeal ordeal;
        std::atomic<int> fuse = n;
        const auto factory = [&](const filch::ThreadSpec& spec, filch::Task body) {
          const int left = --fuse;
          if (left == 0 || (left < 0 && keeps_failing)) throw std::runtime_error("no thread today");
          return filch::Thread(spec, std::move(body));
        };
        rig.remake({.thread_factory = factory, .on_error = ordeal.handler()});
        ordeal.put_through(*rig.pool, rig.shape.kind);
        rig.pool->wait_idle();
        fuse = 1000;
        CHECK(rig.pool->submit(seven).get() == 7);
        ordeal.stop(*rig.pool);
        ordeal.verify(*rig.pool);
        rig.pool.reset();
      }
    }
  });
}

TEST_CASE("a factory may fail in any way, even after starting its thread, and the task is rejected") {
  const filch::ThreadFactory factories[]{
      [](const filch::ThreadSpec&, filch::Task) { return filch::Thread(); },
      [](const filch::ThreadSpec&, filch::Task) -> filch::Thread { throw 42; },
      [](const filch::ThreadSpec&, filch::Task body) { return body(), filch::Thread(); },
      [](const filch::ThreadSpec& spec, filch::Task body) -> filch::Thread {
        const filch::Thread joined_by_unwinding(spec, std::move(body));
        throw std::runtime_error("too late");
      },
      [](const filch::ThreadSpec& spec, filch::Task body) {
        filch::Thread thread(spec, std::move(body));
        thread.detach();
        return thread;
      }};
  for (const PoolKind kind : pool_kinds) {
    for (const filch::ThreadFactory& factory : factories) {
      const auto pool = Shape{kind, 2}.make({.thread_factory = factory});
      CHECK(rejection_of([&] { pool->execute(never_runs); }) == filch::RejectReason::no_thread);
    }
    const auto pool = Shape{kind, 2}.make({.thread_factory = factories[3]});
    CHECK(message_of([&] { pool->execute(never_runs); }).ends_with("cannot start a thread: too late"));
  }
}

TEST_CASE("whichever copy of a callable or result throws, that is seen once and nothing leaks") {
  for_each_pool([](Rig& rig) {
    std::atomic<int> alive = 0;
    std::atomic<int> fuse = 0;
    for (int n = 1; fuse <= 0; ++n) {
      INFO("copy ", n);
      fuse = n;
      const std::size_t reported_before = rig.reported().size();
      const std::string thrown = message_of([&] {
        const Brittle brittle(fuse, alive);
        rig.pool->execute(brittle);
        rig.pool->wait_idle();
        rig.pool->submit(brittle).get();
        rig.pool->submit(brittle).then(*rig.pool, brittle).get();
        rig.pool->invoke_any(std::span(&brittle, 1));
        filch::Promise<Brittle> promise;
        promise.set_value(brittle);
        promise.get_future().get();
      });
      const std::size_t seen = rig.reported().size() - reported_before + (thrown == "brittle" ? 1 : 0);
      CHECK(seen == (fuse <= 0 ? 1 : 0));
      CHECK(alive == 0);
    }
    CHECK(adds_up(rig.pool->stats()));
  });
}

TEST_CASE("what a hook throws goes to on_error, and the task keeps its result") {
  for_each_pool([](Rig& rig) {
    rig.remake({.hooks = {boom, [](const std::exception_ptr&) { boom(); }, boom}});
    CHECK(rig.pool->submit(seven).get() == 7);
    rig.pool.reset();
    CHECK(rig.reported() == Messages(3, "boom"));
  });
}

TEST_CASE("a pool survives an on_error that throws") {
  for (const PoolKind kind : pool_kinds) {
    const auto pool = Shape{kind, 1}.make({.name = "meant to be printed", .on_error = [](auto) { boom(); }});
    pool->execute(boom);
    pool->wait_idle();
    CHECK(pool->submit(seven).get() == 7);
  }
}

}  // namespace test
