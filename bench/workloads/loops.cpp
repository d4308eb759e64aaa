// parallel_for on short, long and lopsided loops, and what an occasional loop costs in CPU time.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "adapters/loop.hpp"

namespace bench::loops {

using namespace std::chrono_literals;

// y += a * x, with a pause after each pass.
auto saxpy(std::size_t size, std::chrono::milliseconds pause = 0ms) {
  return [=](auto runtime, Trial& trial) {
    const std::vector<float> x(size, 2);
    std::vector<float> y(size, 0);
    const auto step = [a = opaque(0.5F), in = x.data(), out = y.data()](std::size_t i) {
      out[i] += a * in[i];
    };
    trial.time([&] {
      for_each_index(runtime, size, step);
      if (pause > 0ms) std::this_thread::sleep_for(pause);
    });
    trial.check(std::ranges::count(y, static_cast<float>(trial.runs())) == std::ssize(y));
  };
}

constexpr std::size_t skewed_items = 4000;

// An item of the first 1% costs 891 times as much as any other, which makes 90% of the work.
[[gnu::noinline]] std::uint64_t skewed_item(std::size_t item) {
  const int steps = item < skewed_items / 100 ? 891 * 500 : 500;
  std::uint64_t state = item + 1;
  for (int step = 0; step < steps; ++step) state = (state ^ state >> 29) * 0x9e37'79b9'7f4a'7c15;
  return state;
}

std::vector<std::uint64_t> skewed_sums(auto runtime, auto repeat) {
  std::vector<std::uint64_t> sums(skewed_items);
  const auto step = [out = sums.data()](std::size_t i) { out[i] += skewed_item(i); };
  repeat([&] { for_each_index(runtime, skewed_items, step, Cost::uneven); });
  return sums;
}

void add_loop(Row row, auto workload) { add<Filch, Tbb, OpenMp, Taskflow, Serial>(std::move(row), workload); }

const Family rows{[] {
  add_loop({.name = "for/saxpy 1,000", .must = {10, Tbb::name}, .goal = {20, Tbb::name}}, saxpy(1000));
  add_loop({.name = "for/saxpy 20,000", .must = {2, Tbb::name}, .goal = {3.5, Tbb::name}}, saxpy(20'000));
  add_loop({.name = "for/saxpy 1,000,000", .must = {1, Tbb::name}, .goal = {1.95, Serial::name}},
           saxpy(1'000'000));
  add_loop(
      {.name = "for/skewed 4,000", .must = {1.8, Serial::name}, .goal = {1.95, Serial::name}},
      [](auto runtime, Trial& trial) {
        static const auto once = skewed_sums(Serial{}, [](auto pass) { pass(); });
        const auto sums = skewed_sums(runtime, [&](auto pass) { trial.time(pass); });
        const auto runs = static_cast<std::uint64_t>(trial.runs());
        trial.check(std::ranges::equal(sums, once, {}, {}, [&](std::uint64_t sum) { return sum * runs; }));
      });
  add_loop({.name = "for/CPU per 20,000 every 5 ms",
            .must = {2, Tbb::name},
            .goal = {0.5, Serial::name},
            .metric = Metric::cpu,
            .min_seconds = 0.1},
           saxpy(20'000, 5ms));
  add_loop({.name = "for/CPU per 1,000 every 5 ms", .metric = Metric::cpu, .min_seconds = 0.1, .extra = true},
           saxpy(1000, 5ms));
}};

}  // namespace bench::loops
