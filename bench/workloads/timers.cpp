// Scheduling, cancelling and firing timers, and how late they are.
#include "adapters/timers.hpp"

#include <algorithm>
#include <atomic>
#include <latch>
#include <numeric>
#include <optional>
#include <random>
#include <string>

namespace bench::timers {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using std::chrono::steady_clock;

std::vector<nanoseconds> random_delays(std::size_t count, nanoseconds least, nanoseconds most) {
  std::mt19937_64 random(count);
  std::uniform_int_distribution<std::int64_t> draw(least.count(), most.count() - 1);
  std::vector<nanoseconds> delays(count);
  for (nanoseconds& delay : delays) delay = nanoseconds(draw(random));
  return delays;
}

/// Lets the caller sleep until `add` has been called a number of times.
class Countdown {
 public:
  explicit Countdown(std::size_t count) : left_(static_cast<std::int64_t>(count)) {}
  void add() {
    if (left_.fetch_sub(1) == 1) over_.count_down();
  }
  void wait() const { over_.wait(); }
  [[nodiscard]] bool is_exact() const { return left_ == 0; }

 private:
  std::atomic<std::int64_t> left_;
  std::latch over_{1};
};

/// Returns once the pool has dealt with all that came before.
void await_backlog(auto& timers) {
  const auto done = std::make_shared<std::latch>(1);
  timers.execute([done] { done->count_down(); });
  done->wait();
}

// Each of `producers` threads schedules its share of the timers, and cancels them in random order.
auto schedule_and_cancel(std::size_t count, std::size_t producers = 1, std::size_t passes = 1) {
  return [=]<class Runtime>(Runtime, Trial& trial) {
    const std::vector<nanoseconds> delays = random_delays(count / producers, 1h, 2h);
    std::vector<std::uint32_t> order(delays.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::shuffle(order, std::mt19937(1));
    std::atomic<std::size_t> fired{0};
    std::atomic<std::size_t> cancelled{0};
    Timers<Runtime> timers(trial.threads());
    const auto produce = [&] {
      typename Timers<Runtime>::Handles handles;
      handles.reserve(delays.size());
      for (std::size_t pass = 0; pass < passes; ++pass) {
        for (const nanoseconds delay : delays) timers.schedule(handles, delay, [&fired] { ++fired; });
        std::size_t own = 0;
        for (const std::uint32_t index : order) own += static_cast<std::size_t>(handles[index].cancel());
        cancelled += own;
        handles.clear();
      }
    };
    trial.time([&] {
      std::vector<std::thread> others;
      for (std::size_t i = 1; i < producers; ++i) others.emplace_back(produce);
      produce();
      for (std::thread& other : others) other.join();
      await_backlog(timers);
    });
    trial.check(fired == 0 && cancelled == count * passes * static_cast<std::size_t>(trial.runs()));
  };
}

// The workers are held while the timers are scheduled, so that only the firing is timed.
auto fire(std::size_t count) {
  return [=]<class Runtime>(Runtime, Trial& trial) {
    const std::vector<nanoseconds> delays = random_delays(count, 0ms, 1ms);
    std::optional<Countdown> fired;
    std::shared_ptr<std::latch> go;
    Timers<Runtime> timers(trial.threads());
    typename Timers<Runtime>::Handles handles;
    handles.reserve(count);
    const auto prepare = [&] {
      const auto held = std::make_shared<std::latch>(trial.threads());
      go = std::make_shared<std::latch>(1);
      for (int i = 0; i < trial.threads(); ++i) {
        timers.execute([held, go] {
          held->count_down();
          go->wait();
        });
      }
      held->wait();
      handles.clear();
      fired.emplace(count);
      const auto start = steady_clock::now();
      for (const nanoseconds delay : delays)
        timers.fire_at(handles, start + delay, [&fired] { fired->add(); });
      std::this_thread::sleep_until(start + 1ms);
    };
    trial.time(prepare, [&] {
      go->count_down();
      fired->wait();
    });
    await_backlog(timers);
    trial.check(fired->is_exact());
  };
}

// The workers fire timers while more are scheduled.
auto stream(std::size_t count) {
  return [=]<class Runtime>(Runtime, Trial& trial) {
    const std::vector<nanoseconds> delays = random_delays(count, 0ms, 1ms);
    std::deque<Countdown> rounds;
    Timers<Runtime> timers(trial.threads());
    typename Timers<Runtime>::Handles handles;
    handles.reserve(count);
    trial.time([&] { handles.clear(); },
               [&] {
                 Countdown& fired = rounds.emplace_back(count);
                 for (const nanoseconds delay : delays) {
                   timers.fire_at(handles, steady_clock::now() + delay, [&fired] { fired.add(); });
                 }
                 fired.wait();
               });
    trial.check(std::ranges::all_of(rounds, &Countdown::is_exact));
  };
}

/// Keeps `threads` threads computing.
class Load {
 public:
  explicit Load(int threads) {
    for (int i = 0; i < threads; ++i) {
      threads_.emplace_back([this] {
        while (!is_over_) {
        }
      });
    }
  }
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load() {
    is_over_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  std::atomic<bool> is_over_{false};
  std::vector<std::thread> threads_;
};

struct Repetition {
  std::size_t tasks = 1;
  std::size_t runs;  ///< Of each task.
  nanoseconds period;
  bool is_busy = false;  ///< Other threads keep every core busy.
};

// The tasks are spread evenly over the period.
auto lateness(Repetition plan) {
  return [=]<class Runtime>(Runtime, Trial& trial) {
    std::vector<nanoseconds> late(plan.tasks * plan.runs);
    const Load load(plan.is_busy ? filch::available_cores() : 0);
    trial.time([&] {
      Countdown finished(plan.tasks);
      Timers<Runtime> timers(trial.threads());
      for (int i = 0; i < trial.threads(); ++i) await_backlog(timers);
      const auto start = steady_clock::now() + 2 * plan.period;
      for (std::size_t task = 0; task < plan.tasks; ++task) {
        const auto first = start + plan.period * std::int64_t(task) / std::int64_t(plan.tasks);
        const auto body = [&, task, due = first, run = std::size_t{0}]() mutable {
          if (run == plan.runs) return;
          late[task * plan.runs + run] = steady_clock::now() - due;
          due += plan.period;
          if (++run == plan.runs) finished.add();
        };
        timers.repeat(first, plan.period, body);
      }
      finished.wait();
    });
    std::ranges::sort(late);
    trial.record("median", std::chrono::duration<double>(late[late.size() / 2]).count());
    trial.record("p99", std::chrono::duration<double>(late[late.size() * 99 / 100]).count());
    trial.check(late.front() >= 0ns);
  };
}

void add_timers(Row row, auto workload) { add<FilchExecutor, Asio>(std::move(row), workload); }

const Family rows{[] {
  constexpr std::size_t million = 1'000'000;
  add_timers({.name = "timers/schedule, cancel 1M",
              .must = {4, Asio::name},
              .goal = {8, Asio::name},
              .items = million},
             schedule_and_cancel(million));
  add_timers({.name = "timers/fire 1M", .must = {3, Asio::name}, .goal = {5, Asio::name}, .items = million},
             fire(million));
  add_timers({.name = "timers/lateness at 1 ms",
              .must = {1 / 1.3, Asio::name},
              .goal = {1, Asio::name},
              .metric = Metric::recorded},
             lateness({.runs = 250, .period = 1ms}));

  add_timers({.name = "timers/lateness at 1 ms, cores busy", .metric = Metric::recorded, .extra = true},
             lateness({.runs = 250, .period = 1ms, .is_busy = true}));
  add_timers({.name = "timers/lateness of 10,000 periodic", .metric = Metric::recorded, .extra = true},
             lateness({.tasks = 10'000, .runs = 10, .period = 20ms}));
  add_timers({.name = "timers/schedule, cancel 1", .items = 10'000, .extra = true},
             schedule_and_cancel(1, 1, 10'000));
  add_timers({.name = "timers/schedule, cancel 100", .items = 10'000, .extra = true},
             schedule_and_cancel(100, 1, 100));
  add_timers({.name = "timers/schedule, cancel 10,000", .items = 10'000, .extra = true},
             schedule_and_cancel(10'000));
  add_timers({.name = "timers/schedule, cancel 10M", .items = 10 * million, .extra = true},
             schedule_and_cancel(10 * million));
  add_timers({.name = "timers/schedule, cancel, 4 threads", .items = million, .extra = true},
             schedule_and_cancel(million, 4));
  add_timers({.name = "timers/fire 10,000", .items = 10'000, .extra = true}, fire(10'000));
  add_timers({.name = "timers/fire while scheduling", .items = million, .extra = true}, stream(million));
}};

}  // namespace bench::timers
