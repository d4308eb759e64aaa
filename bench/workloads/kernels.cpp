// Loops as programs use them: sparse and graph kernels, nests, lopsided costs, and several callers at once.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>

#include "adapters/loop.hpp"

namespace bench::kernels {

using namespace std::chrono_literals;
using Numbers = std::vector<double>;

/// A graph in compressed rows, whose degrees follow a power law.
struct Graph {
  explicit Graph(std::size_t nodes) {
    std::mt19937 random(1);
    for (std::size_t node = 0; node < nodes; ++node) {
      const std::size_t degree = 2 + nodes / (20 + random() % (nodes / 2));
      for (std::size_t edge = 0; edge < degree; ++edge)
        targets.push_back(static_cast<std::uint32_t>(random() % nodes));
      starts.push_back(targets.size());
    }
  }
  std::vector<std::size_t> starts{0};
  std::vector<std::uint32_t> targets;
};

/// Each node takes the mean of its neighbours, ten times over: a sparse matrix times a vector.
Numbers diffuse(auto runtime, const Graph& graph) {
  Numbers now(graph.starts.size() - 1);
  Numbers next(now.size());
  std::iota(now.begin(), now.end(), 0);
  for (int step = 0; step < 10; ++step, now.swap(next)) {
    for_each_index(runtime, now.size(), [&](std::size_t node) {
      double sum = 0;
      for (std::size_t edge = graph.starts[node]; edge < graph.starts[node + 1]; ++edge)
        sum += now[graph.targets[edge]];
      next[node] = sum / static_cast<double>(graph.starts[node + 1] - graph.starts[node]);
    });
  }
  return now;
}

/// Each node's distance to node 0, one level a loop. Most nodes have nothing to do in most levels.
std::vector<int> distances(auto runtime, const Graph& graph) {
  std::vector<int> now(graph.starts.size() - 1, -1);
  now[0] = 0;
  std::vector<int> next = now;
  for (int level = 0; level < 16; ++level, now = next) {
    for_each_index(runtime, now.size(), [&](std::size_t node) {
      for (std::size_t edge = graph.starts[node]; next[node] < 0 && edge < graph.starts[node + 1]; ++edge) {
        if (now[graph.targets[edge]] == level) next[node] = level + 1;
      }
    });
  }
  return now;
}

/// Jacobi steps on a square grid, a loop over the rows each.
Numbers relax(auto runtime, std::size_t side, int steps) {
  Numbers now(side * side);
  std::fill_n(now.begin(), side, 1.0);
  Numbers next = now;
  for (int step = 0; step < steps; ++step, now.swap(next)) {
    for_each_index(runtime, side - 2, [in = now.data(), out = next.data(), side](std::size_t row) {
      for (std::size_t i = (row + 1) * side + 1; i < (row + 2) * side - 1; ++i) {
        out[i] = (in[i - side] + in[i - 1] + in[i + 1] + in[i + side]) / 4;
      }
    });
  }
  return now;
}

/// A triangular table, with a parallel loop for each row.
Numbers nest(auto runtime, std::size_t side) {
  Numbers table(side * side);
  for_each_index(runtime, side, [&](std::size_t row) {
    for_each_index(runtime, row, [out = &table[row * side], row](std::size_t column) {
      out[column] = static_cast<double>(row) / static_cast<double>(static_cast<int>(column) + 1);
    });
  });
  return table;
}

/// 4,000 items, of which the 40 from `first_dear` hold nine tenths of the work.
std::vector<std::uint64_t> lopsided(auto runtime, std::size_t first_dear) {
  std::vector<std::uint64_t> states(4000, 1);
  for_each_index(runtime, states.size(), [&](std::size_t item) {
    std::uint64_t state = states[item] + item;
    for (int step = item - first_dear < 40 ? 891 * 100 : 100; step > 0; --step)
      state = (state ^ state >> 29) * 0x9e37'79b9'7f4a'7c15;
    states[item] = state;
  });
  return states;
}

/// Adds a row whose `compute(runtime)` must equal the serial program's.
template <class... Runtimes>
void add_kernel(const char* name, auto compute) {
  add<Filch, Tbb, Runtimes...>({.name = name, .extra = true}, [compute](auto runtime, Trial& trial) {
    const auto expected = compute(Serial{});
    trial.time([&] { trial.check(compute(runtime) == expected); });
  });
}

const Graph& graph_of(std::size_t nodes) {
  static const Graph small(2000);
  static const Graph large(200'000);
  return nodes == 2000 ? small : large;
}

/// Four threads of the program's own, each with its own small grid, in the default pool or arena.
void four_callers(auto runtime, Trial& trial) {
  const Numbers expected = relax(Serial{}, 64, 500);
  trial.time([&] {
    std::vector<Numbers> results(4);
    std::vector<std::jthread> callers;
    for (Numbers& result : results) callers.emplace_back([&] { result = relax(runtime, 64, 500); });
    callers.clear();
    trial.check(std::ranges::count(results, expected) == 4);
  });
}

constexpr int requests = 1000;

/// Each request is a timer that passes a task to a thread pool, where it runs parallel loops.
void serve(Filch, auto handle) {
  filch::ThreadPoolExecutor handlers{filch::presets::fixed(2)};
  filch::ScheduledThreadPoolExecutor timers{{}};
  std::vector<filch::ScheduledFuture<void>> pending;
  for (int request = 0; request < requests; ++request)
    pending.push_back(timers.schedule(request * 1us, handlers, handle));
  for (auto& request : pending) request.get();
}

/// oneTBB has no timers, so Asio supplies the first two.
void serve(Tbb, auto handle) {
  asio::thread_pool handlers(2);
  asio::thread_pool timers(1);
  std::vector<asio::steady_timer> pending;
  pending.reserve(requests);
  for (int request = 0; request < requests; ++request) {
    pending.emplace_back(timers, request * 1us).async_wait([&](std::error_code) {
      asio::post(handlers, handle);
    });
  }
  timers.join();
  handlers.join();
}

void three_pools(auto runtime, Trial& trial) {
  const Numbers expected = relax(Serial{}, 48, 4);
  trial.time([&] {
    std::atomic<int> right{0};
    serve(runtime, [&] { right += relax(runtime, 48, 4) == expected; });
    trial.check(right == requests);
  });
}

const Family rows{[] {
  add_kernel<Serial>("kernel/sparse product 2,000",
                     [](auto runtime) { return diffuse(runtime, graph_of(2000)); });
  add_kernel<Serial>("kernel/sparse product 200,000",
                     [](auto runtime) { return diffuse(runtime, graph_of(200'000)); });
  add_kernel<Serial>("kernel/graph distances",
                     [](auto runtime) { return distances(runtime, graph_of(200'000)); });
  add_kernel<Serial>("kernel/stencil 64", [](auto runtime) { return relax(runtime, opaque(64U), 200); });
  add_kernel<Serial>("kernel/stencil 256", [](auto runtime) { return relax(runtime, opaque(256U), 200); });
  add_kernel<Serial>("kernel/nested loops", [](auto runtime) { return nest(runtime, opaque(500U)); });
  add_kernel<Serial>("kernel/dear middle", [](auto runtime) { return lopsided(runtime, 1500); });
  add_kernel<Serial>("kernel/dear end", [](auto runtime) { return lopsided(runtime, 3960); });
  add<Filch, Tbb, Serial>({.name = "kernel/four callers", .extra = true},
                          [](auto runtime, Trial& trial) { four_callers(runtime, trial); });
  add<Filch, Tbb>({.name = "kernel/three pools", .extra = true},
                  [](auto runtime, Trial& trial) { three_pools(runtime, trial); });
}};

}  // namespace bench::kernels
