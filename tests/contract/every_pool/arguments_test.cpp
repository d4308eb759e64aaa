// Task, Duration and Count, and what every pool refuses.
#include <limits>
#include <support/allocations.hpp>

#include "rig.hpp"

namespace test {

using namespace std::chrono_literals;

TEST_CASE("a Task moves, runs and destroys a callable of any size or alignment once") {
  const auto alive = std::make_shared<int>(0);
  struct alignas(128) Aligned {
    std::shared_ptr<int> runs;
    void operator()() const { *runs += reinterpret_cast<std::uintptr_t>(this) % 128 == 0 ? 1 : 0; }
  };
  filch::Task tasks[]{
      [alive] { ++*alive; }, Aligned{alive},
      [alive, large = std::array<int, 100>{1}](const std::stop_token&) { *alive += large[0]; }};
  for (filch::Task& task : tasks) {
    filch::Task moved = std::move(task);
    CHECK_FALSE(task);  // NOLINT(bugprone-use-after-move): that is the promise
    moved();
    moved = seven;
  }
  CHECK(*alive == 3);
  CHECK(alive.use_count() == 1);
  CHECK_THROWS_AS(filch::Task()(), std::bad_function_call);
  static_assert(!std::copy_constructible<filch::Task> && !std::constructible_from<filch::Task, int>);
}

TEST_CASE("a Task of up to 40 bytes allocates nothing") {
  char seen = 0;
  const std::int64_t before = allocations();
  filch::Task([&seen, bytes = std::array<char, 32>{'x'}] { seen = bytes[0]; })();
  const std::int64_t made = allocations() - before;
  CHECK(made == 0);
  CHECK(seen == 'x');
}

TEST_CASE("a Duration is rounded up and saturated, and NaN is refused") {
  using Seconds = std::chrono::duration<double>;
  using Picoseconds = std::chrono::duration<std::int64_t, std::pico>;
  constexpr auto longest = std::chrono::nanoseconds::max();
  const std::pair<filch::Duration, std::chrono::nanoseconds> cases[]{
      {0.5s, 500ms},
      {0.1s, 100ms},
      {Seconds(1e-12), 1ns},
      {Picoseconds(1001), 2ns},
      {Picoseconds(-1999), -1ns},
      {std::chrono::hours::max(), longest},
      {std::chrono::years::min(), -longest},
      {std::chrono::nanoseconds::min(), -longest},
      {std::chrono::duration<std::uint64_t>::max(), longest},
      {Seconds(std::numeric_limits<double>::infinity()), longest}};
  for (const auto& pair : cases) CHECK(pair.first.get().count() == pair.second.count());
  const filch::Duration nan = Seconds(std::numeric_limits<double>::quiet_NaN());
  CHECK(message_of([&] { static_cast<void>(nan.get("delay")); }).starts_with("filch: delay = NaN"));
}

TEST_CASE("a Count takes any integer, keeps its sign and saturates") {
  CHECK(filch::Count(std::uint8_t{200}) == 200);
  CHECK(filch::Count(short{-3}) == -3);
  CHECK(filch::Count(~std::size_t{0}) == std::numeric_limits<std::int64_t>::max());
  CHECK(filch::Count(4).checked("n", 4, 4) == 4);
  CHECK_THROWS_WITH(filch::Count(-1).checked("n", 0), "filch: n = -1: must be at least 0");
  CHECK_THROWS_WITH(filch::Count(5).checked("n", 0, 4), "filch: n = 5: must be at most 4");
  static_assert(!std::convertible_to<double, filch::Count> && !std::convertible_to<bool, filch::Count>);
}

TEST_CASE("a bad option is refused with its name and value") {
  for (const PoolKind kind : pool_kinds) {
    CHECK_THROWS_AS(static_cast<void>(Shape{kind, -3}.make()), std::invalid_argument);
    CHECK(message_of([&] { return Shape{kind, -3}.make(); }).find(" = -3: ") != std::string::npos);
    CHECK(message_of([&] {
            return Shape{kind, 1}.make({.thread_factory = {}});
          }).starts_with("filch: thread_factory = empty"));
  }
}

TEST_CASE("an empty task, or a priority without a priority queue, is refused and changes nothing") {
  for_each_pool([](Rig& rig) {
    int (*const null)() = nullptr;
    const std::stop_source source;
    CHECK_THROWS_AS(rig.pool->execute(filch::Task()), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->execute(null), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->execute({.stop = source.get_token()}, null), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->submit(null), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->invoke_all(std::array{null}), std::invalid_argument);
    CHECK_THROWS_AS(rig.pool->invoke_any(std::array{null}), std::invalid_argument);
    CHECK(message_of([&] { rig.pool->submit({.priority = 5}, seven); }).starts_with("filch: priority = 5"));
    CHECK(rig.pool->stats().submitted == 0);
  });
}

TEST_CASE("presets are options that can be read and changed, and a pool gives its options back") {
  filch::ThreadPoolOptions fixed = filch::presets::fixed(std::size_t{4});
  fixed.keep_alive = 0.5s;
  const filch::ThreadPoolOptions in_force = filch::ThreadPoolExecutor(fixed).options();
  CHECK(in_force.max_threads == 4);
  CHECK(in_force.keep_alive == 500ms);
  CHECK(in_force.queue.capacity() == 65'536);
  CHECK(filch::ScheduledThreadPoolExecutor(filch::presets::scheduled(2)).options().core_threads == 2);
  CHECK(filch::ForkJoinPool(filch::presets::work_stealing(8)).options().async_mode);
  CHECK(filch::presets::work_stealing().parallelism == filch::available_cores());
}

}  // namespace test
