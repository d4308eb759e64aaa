// Must not compile. mistakes.py checks that each marked line's first diagnostic has the words after "says:".
#include <filch/fork_join_pool.hpp>
#include <filch/parallel.hpp>
#include <filch/profile.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>
#include <list>

using namespace filch;
using namespace std::chrono_literals;

int one();
int twice(int);
struct Unordered {};

template <class F>
concept Submittable = requires(ThreadPoolExecutor& pool, F f) { pool.submit(f); };
static_assert(Submittable<int (*)()> && !Submittable<int>);

// clang-format off
void pools(ThreadPoolExecutor& pool, ScheduledThreadPoolExecutor& timers, Future<int> future) {
  auto move_only = [owned = std::unique_ptr<int>()] {};
  ThreadPoolExecutor a(4);                                      // says: presets::fixed(n)
  ForkJoinPool b{4};                                            // says: .parallelism = n
  ScheduledThreadPoolExecutor c(4);                             // says: presets::scheduled(n)
  ThreadPoolExecutor d{{.max_threads = 2, .core_threads = 1}};  // says: order
  ThreadPoolOptions e{.keep_alive = 60};                        // says: such as 100ms
  ForkJoinOptions f{.parallelism = 2.5};                        // says: A count is an integer
  pool.execute(one());                                          // says: takes f() or f(std::stop_token)
  pool.execute(move_only);                                      // says: std::move a move-only f
  pool.submit(twice, 1);                                        // says: capture any arguments
  pool.try_execute(twice);                                      // says: takes f() or f(std::stop_token)
  pool.invoke_all(one, one);                                    // says: one range of callables
  pool.invoke_any(std::vector{one}, 100);                       // says: such as 100ms
  future.then(twice);                                           // says: std::move(future).then(f)
  std::move(future).then(one);                                  // says: f takes the value
  future.share();                                               // says: std::move(future).share()
  when_all(future, future);                                     // says: one range of Futures
  when_any(future);                                             // says: one range of Futures
  timers.schedule(100, one);                                    // says: such as 100ms
  timers.schedule(one, 1s);                                     // says: (std::chrono duration, f())
  timers.schedule_at(1s, one);                                  // says: system_clock time
  timers.schedule_at_fixed_rate(one, 0s, 1s);                   // says: (initial_delay, period, f())
  timers.schedule_with_fixed_delay(1s, one);                    // says: (initial_delay, delay, f())
  timers.schedule_recurring("0 * * * *", one);                  // says: next maps a system_clock time
  timers.schedule_at_fixed_rate(0s, 1s, one);                   // says: keep it, or call detach()
}

void forks(ForkJoinPool& pool, TaskGroup& group, TaskGraph& graph) {
  pool.invoke(twice, 1);  // says: capture any arguments
  join(one(), one());     // says: two or more callables
  join(one);              // says: two or more callables
  filch::fork(twice, 1);  // says: capture any arguments
  filch::fork(one);       // says: joins at once
  blocking(one());        // says: wrap the blocking call
  profile(one());         // says: wrap the computation
  group.run(twice);       // says: takes f() or f(std::stop_token)
  graph.add(twice);       // says: takes f() or f(std::stop_token)
}

void algorithms(std::vector<int> v, const std::vector<double>& reals, std::list<int> list) {
  const auto source = [] { return std::optional(1); };
  parallel_for(0, 9, [n = 0](int) mutable { return ++n; });       // says: cannot be mutable
  parallel_for(0, 9, one);                                        // says: f(i)
  parallel_for(0, 9, 3, twice);                                   // says: (integer, integer, f(i))
  parallel_for(v.begin(), v.end(), twice);                        // says: (integer, integer, f(i))
  parallel_for(Blocked{0, 9}, twice);                             // says: (Blocked, f(block))
  parallel_for(Blocked{0, 9, 3}, [](auto) {});                    // says: {.grain = n}
  parallel_for_each(v.begin(), v.end(), twice);                   // says: (range, f(element))
  parallel_reduce(v, 0);                                          // says: identity, combine)
  parallel_reduce(0, 9, 0, [](int) {}, std::plus{});              // says: T map(i)
  parallel_reduce(reals, 0, std::plus{});                         // says: write 0.0
  parallel_reduce(Blocked{0, 9}, 0, [](auto, int) {}, std::plus{});  // says: T body(block, T)
  parallel_inclusive_scan(v, v.begin());                          // says: T op(T, T)
  parallel_exclusive_scan(v, v.begin(), std::plus{});             // says: out, init,
  parallel_exclusive_scan(reals, v.begin(), 0, std::plus{});      // says: write 0.0
  parallel_transform(v, v.begin(), [](int) {});                   // says: f returns a value
  parallel_copy_if(v, std::back_inserter(v), twice);              // says: size the output first
  parallel_copy_if(v, twice);                                     // says: out, bool pred(element)
  parallel_find_if(list, twice);                                  // says: random-access range
  parallel_sort(reals);                                           // says: writable
  parallel_sort(std::vector<Unordered>());                        // says: elements need <
  parallel_stable_sort(v, twice);                                 // says: comp(a, b)
  parallel_pipeline(4, one, stage::serial(twice));                // says: return a std::optional
  parallel_pipeline(4, source, twice);                            // says: wrap each stage
  parallel_pipeline(4, source, stage::parallel(one));             // says: what the one before returns
}
// clang-format on
