// Two tasks that write one variable. TSan must report that when nothing orders them, and only then.
#include <mutex>
#include <thread>

#include "scenario.hpp"

namespace scenario {
namespace {

// The arguments are a pool, where 3 is `join`, and "locked" or "unlocked".
const Named race("race", [] {
  const std::size_t index = std::stoul(arguments[0]);
  const bool is_locked = std::string(arguments[1]) == "locked";
  int planted = 0;
  std::mutex mutex;
  std::atomic<int> steps = 0;
  // Relaxed: the tasks overlap and take turns, and yet nothing orders them.
  const auto await_step = [&](int step) {
    while (steps.load(std::memory_order_relaxed) < step) std::this_thread::yield();
  };
  const auto writes_planted = [&] {
    await_step(steps.fetch_add(1, std::memory_order_relaxed) + 2);
    if (is_locked) mutex.lock();
    ++planted;
    if (is_locked) mutex.unlock();
    steps.fetch_add(1, std::memory_order_relaxed);
    await_step(4);
  };
  if (index < std::size(test::pool_kinds)) {
    test::Shape{test::pool_kinds[index], 2}.make()->invoke_all(std::vector(2, writes_planted));
  } else {
    filch::ForkJoinPool({.parallelism = 2}).invoke([&] { filch::join(writes_planted, writes_planted); });
  }
  EXPECT(planted == 2);
});

}  // namespace
}  // namespace scenario
