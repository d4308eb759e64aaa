// Each call of the public interface as a newcomer would first write it, with the main headers alone.
#include <array>
#include <atomic>
#include <coroutine>
#include <cstdio>
#include <filch/fork_join_pool.hpp>
#include <filch/join.hpp>
#include <filch/manual_clock.hpp>
#include <filch/parallel.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/task_group.hpp>
#include <filch/thread_pool_executor.hpp>
#include <list>
#include <source_location>

namespace {

using namespace std::chrono_literals;

std::atomic<int> failures;

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: not so\n", where.file_name(), where.line());
  ++failures;
}

int one() { return 1; }

void shared_calls(auto& pool) {
  const std::stop_source source;
  pool.execute([owned = std::make_unique<int>()] {});
  pool.execute({.stop = source.get_token()}, [](std::stop_token) {});
  filch::Future<int> r = pool.submit({.stop = source.get_token()}, one);
  r.wait();
  expect(r.ready() && r.wait_for(1s) == std::future_status::ready);
  expect(r.wait_until(std::chrono::system_clock::now() + 0.5s) == std::future_status::ready);
  expect(!r.cancel() && !r.canceller().cancel());
  expect(std::move(r).share().get() == 1);

  const std::vector<std::function<int()>> fs{one, one};
  std::vector<filch::Future<int>> all = pool.invoke_all(fs);
  expect(filch::when_all(all).get().size() == 2);
  auto [futures, index] = filch::when_any(pool.invoke_all(fs, 1h)).get();
  expect(futures[index].get() == 1);
  expect(pool.invoke_any(fs) + pool.invoke_any(fs, std::chrono::hours::max()) == 2);

  pool.wait_idle();
  const filch::Stats s = pool.stats();
  expect(s.submitted == s.completed + s.failed + s.cancelled + s.rejected && s.queued + s.active == 0);
  expect(s.threads <= s.largest_threads && !pool.options().name.empty());
  pool.shutdown();
  const std::vector<filch::Task> left = pool.shutdown_now();
  expect(left.empty() && pool.await_termination(60s) && pool.state() == filch::RunState::terminated);
  try {
    pool.execute(one);
    expect(false);
  } catch (const filch::RejectedExecution& refusal) {
    expect(refusal.reason() == filch::RejectReason::shut_down);
  }
}

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

Detached add_one(filch::Future<int> r, filch::ExecutorRef executor,
                 filch::ScheduledThreadPoolExecutor& timers, filch::Promise<int> sum) {
  const int value = co_await std::move(r);
  co_await timers.sleep_for(1ms);
  co_await filch::resume_on(executor);
  sum.set_value(value + 1);
}

void futures() {
  struct Inline {
    void execute(filch::Task task) { task(); }
  } here;
  static_assert(filch::Executor<Inline> && filch::Executor<filch::ForkJoinPool>);
  filch::ThreadPoolExecutor pool{filch::presets::fixed(4)};
  filch::ScheduledThreadPoolExecutor timers{filch::presets::scheduled(2)};
  const auto twice = [](auto x) { return 2 * x; };
  filch::Promise<int> sum;
  filch::Future<int> result = sum.get_future();
  add_one(pool.submit(one).then(twice).then(pool, twice).then(here, twice), pool, timers, std::move(sum));
  expect(result.get() == 9);
}

void thread_pool() {
  filch::ThreadPoolExecutor pool{{
      .name = "io",
      .core_threads = 2,
      .max_threads = std::size_t{8},
      .keep_alive = 0.5s,
      .core_threads_time_out = false,
      .queue = filch::WorkQueue::priority(1024),
      .growth = filch::Growth::queue_first,
      .serial = false,
      .rejection =
          filch::Rejection::custom([](filch::Task, filch::RejectReason, filch::ThreadPoolExecutor&) {}),
      .thread_factory = [](filch::ThreadSpec spec,
                           filch::Task body) { return filch::Thread{spec, std::move(body)}; },
      .hooks = {.before_task = [] {}, .after_task = [](std::exception_ptr) {}, .terminated = [] {}},
      .on_error = [](std::exception_ptr) { expect(false); },
  }};
  expect(pool.submit({.priority = 5}, one).get() == 1 && pool.try_execute(one));
  pool.resize(1, std::thread::hardware_concurrency() + 1);
  pool.prestart_core_threads();
  pool.set_keep_alive(std::chrono::hours::max());
  pool.set_core_threads_time_out(true);
  pool.set_queue_capacity(10U);
  pool.set_rejection(filch::Rejection::block_for(1s));
  expect(pool.options().core_threads == 1 && pool.options().keep_alive > 1h);
  shared_calls(pool);

  filch::ThreadPoolOptions options = filch::presets::cached();
  expect(options.keep_alive == 60s && filch::presets::single().serial);
  options.max_threads = options.max_threads / 2;
  expect(filch::ThreadPoolExecutor{options}.options().max_threads == 256);
  expect(filch::ThreadPoolExecutor{{}}.options().core_threads == filch::available_cores());
  expect(filch::ForkJoinPool{{}}.parallelism() == filch::available_cores());
  expect(filch::ScheduledThreadPoolExecutor{{}}.options().core_threads == 1);
  expect(filch::ThreadPoolExecutor{{.name = "named"}}.options().name == "named");
  expect(filch::ThreadPoolExecutor{{.max_threads = 1}}.options().core_threads == 1);
}

void scheduled_pool() {
  filch::ManualClock clock;
  filch::ThreadPoolExecutor executor;
  filch::ScheduledThreadPoolExecutor timers{{
      .name = "timers",
      .core_threads = 2,
      .max_pending = 4'194'304,
      .clock = &clock,
      .run_delayed_after_shutdown = true,
      .run_periodic_after_shutdown = false,
  }};
  filch::ScheduledFuture<int> t = timers.schedule(250ms, one);
  expect(t.delay() == 250ms && t.reschedule(1s));
  timers.schedule(250ms, executor, one);
  timers.schedule_at(clock.now() + 1s, one);
  auto by_wall = timers.schedule_at(clock.wall_now() + 1s, one);

  filch::PeriodicTask p = timers.schedule_at_fixed_rate(
      1s, 1s, one, {.missed = filch::Missed::skip, .stop_on_error = false, .jitter = 0s, .executor = {}});
  clock.advance(10s);
  clock.jump(10s);
  expect(t.get() + by_wall.get() == 2 && p.runs() == 11 && p.missed() == 9 && p.delay() == 1s);
  p.cancel();
  p.wait();
  p = timers.schedule_with_fixed_delay(0s, 1s, one, {.executor = executor});
  p.cancel_and_wait();
  expect(p.done());
  p = timers.schedule_recurring([](auto after) { return std::chrono::floor<std::chrono::hours>(after) + 1h; },
                                one);
  clock.advance(2h);
  expect(p.runs() == 2);
  p.detach();
  filch::ScheduledThreadPoolExecutor fresh;
  shared_calls(fresh);
}

void fork_join() {
  filch::ForkJoinPool::configure_common({.parallelism = 3});
  expect(filch::ForkJoinPool::common().parallelism() == 3 && filch::presets::work_stealing().async_mode);
  filch::ForkJoinPool pool{{.name = "cpu",
                            .parallelism = 8,
                            .async_mode = false,
                            .max_spare_threads = 256,
                            .max_queued = 4'194'304}};
  expect(pool.invoke([] { return filch::ForkJoinPool::current().parallelism(); }) == 8);

  auto [a, b] = filch::join(one, [owned = std::make_unique<int>(2)] { return *owned; });
  auto [c, nothing, d] = filch::join(one, [] {}, [n = 0]() mutable { return ++n; });
  auto left = filch::fork(one);
  expect(a + b + c + d + left.join() + filch::blocking(one) == 7 && nothing == std::monostate{});

  filch::TaskGroup group{pool};
  group.run([&] { group.run(one); });
  group.wait();
  group.cancel();
  try {
    group.wait();
    expect(false);
  } catch (const filch::Cancelled&) {
  }
  shared_calls(pool);
}

void loops() {
  std::vector<int> v(100);
  std::atomic<std::size_t> cells;
  const std::stop_source source;
  filch::parallel_for(0, v.size(), [&](auto i) { v[i] = 1; }, {.grain = 8, .stop = source.get_token()});
  filch::parallel_for(0, v.size(), [&, step = std::make_unique<int>(1)](std::size_t i) { v[i] += *step; });
  filch::parallel_for(filch::Blocked{0, v.size()}, [&](auto block) {
    for (auto i = block.begin(); i != block.end(); ++i) ++v[i];
    for (auto i : block.indices()) ++v[i];
  });
  const filch::Blocked rows{0, 3};
  const filch::Blocked cols{0, v.size()};
  filch::parallel_for(filch::Blocked2D{rows, cols},
                      [&](auto tile) { cells += tile.rows().size() * tile.cols().size(); });
  filch::parallel_for(filch::Blocked3D{rows, rows, rows}, [&](const auto& box) {
    cells += box.pages().size() * box.rows().size() * box.cols().size();
  });
  expect(cells == 327);
  filch::parallel_for_each(v, [](int& x) { ++x; });

  expect(filch::parallel_reduce(v, 0, std::plus{}) == 500);
  expect(filch::parallel_reduce(v, 0.0, std::plus<double>{}, {.grain = 10}) == 500);
  expect(filch::parallel_reduce(0, v.size(), 0L, [&](auto i) { return v[i]; }, std::plus{}) == 500);
  expect(filch::parallel_reduce(0, 4, 0.0, [](auto i) { return i; }, std::plus{}) == 6);
  expect(filch::parallel_reduce(
             cols, 0UL, [](auto block, auto sum) { return sum + block.size(); }, std::plus{}) == 100);
  expect(filch::parallel_reduce(v, 0, std::ranges::max) == 5);

  filch::PerThread<int> local{[] { return 0; }};
  filch::parallel_for_each(std::list{1, 2, 3}, [&](int x) { local.get() += x; });
  expect(local.combine(std::plus{}) == 6 && local.begin() != local.end());
  local.clear();
}

void sequences() {
  const std::vector v{3, 1, 2};
  std::vector<int> out(3);
  filch::parallel_inclusive_scan(v, out.begin(), std::plus{});
  expect(out == std::vector{3, 4, 6});
  filch::parallel_exclusive_scan(v, out.begin(), 0, std::plus{});
  expect(out == std::vector{0, 3, 4});
  filch::parallel_transform(v, out.begin(), [](int x) { return -x; });
  filch::parallel_sort(out);
  expect(out == std::vector{-3, -2, -1});
  expect(filch::parallel_copy_if(v, out.data(), [](int x) { return x < 3; }) == out.data() + 2);
  expect(filch::parallel_find_if(v, [](int x) { return x < 3; }) == v.begin() + 1);

  struct Person {
    std::string name;
    int age;
  };
  std::array<Person, 2> people{{{"b", 1}, {"a", 2}}};
  filch::parallel_sort(people, {}, &Person::name);
  expect(people[0].age == 2);
  filch::parallel_stable_sort(people, std::greater{}, &Person::name);
  expect(people[0].age == 1);
}

void pipeline_and_graph() {
  std::string text;
  int next = 0;
  filch::parallel_pipeline(
      4, [&]() -> std::optional<int> { return next < 3 ? std::optional(next++) : std::nullopt; },
      filch::stage::parallel([](int n) { return std::to_string(n); }),
      filch::stage::serial([](auto digit) { return digit; }),
      filch::stage::ordered([&](const std::string& digit) { text += digit; }));

  filch::TaskGraph graph;
  auto m = graph.add([&] { text += "m"; });
  auto n = graph.add([&] { text += "n"; });
  n.precede(m);
  graph.run();
  expect(text == "012nm" && graph.to_dot().starts_with("digraph"));
}

}  // namespace

int main() {
  futures();
  thread_pool();
  scheduled_pool();
  fork_join();
  loops();
  sequences();
  pipeline_and_graph();
  return failures == 0 ? 0 : 1;
}
