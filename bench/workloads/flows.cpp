// Pipelines and task graphs, mostly with near-empty stages and nodes.
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/parallel_pipeline.h>

#include <cstdint>
#include <deque>
#include <filch/parallel.hpp>
#include <optional>
#include <string>
#include <vector>

#include "adapters/work.hpp"
#include "harness/runtimes.hpp"

namespace bench::flows {

// A source that counts, a parallel stage of `steps` steps, and a sink whose result depends on the order.
struct Stream {
  std::uint64_t items;
  int steps;
  std::size_t in_flight;
};

std::uint64_t digest(Filch, Stream stream) {
  std::uint64_t next = 0;
  alignas(64) std::uint64_t sum = 0;
  filch::parallel_pipeline(
      stream.in_flight, [&] { return next < stream.items ? std::optional(next++) : std::nullopt; },
      filch::stage::parallel([steps = stream.steps](std::uint64_t item) { return churn(item, steps); }),
      filch::stage::ordered([&](std::uint64_t item) { sum = sum * 31 + item; }));
  return sum;
}

std::uint64_t digest(Tbb, Stream stream) {
  std::uint64_t next = 0;
  alignas(64) std::uint64_t sum = 0;
  const auto source = [&](tbb::flow_control& control) {
    if (next == stream.items) control.stop();
    return next++;
  };
  const auto work = [steps = stream.steps](std::uint64_t item) { return churn(item, steps); };
  const auto sink = [&](std::uint64_t item) { sum = sum * 31 + item; };
  tbb::parallel_pipeline(
      stream.in_flight, tbb::make_filter<void, std::uint64_t>(tbb::filter_mode::serial_in_order, source) &
                            tbb::make_filter<std::uint64_t, std::uint64_t>(tbb::filter_mode::parallel, work) &
                            tbb::make_filter<std::uint64_t, void>(tbb::filter_mode::serial_in_order, sink));
  return sum;
}

std::uint64_t digest(Serial, Stream stream) {
  std::uint64_t sum = 0;
  for (std::uint64_t item = 0; item < stream.items; ++item) sum = sum * 31 + churn(item, stream.steps);
  return sum;
}

void add_pipeline(Row row, std::uint64_t items, int steps) {
  row.items = static_cast<double>(items);
  add<Filch, Tbb, Serial>(std::move(row), [=](auto runtime, Trial& trial) {
    const Stream stream{items, opaque(steps), 4 * static_cast<std::size_t>(trial.threads())};
    std::uint64_t sum = 0;
    trial.time([&] { sum = digest(runtime, stream); });
    trial.check(sum == digest(Serial{}, stream));
  });
}

// Node i follows the nodes `inputs[i]`, which come before it, and mixes their values.
struct Circuit {
  Circuit(std::vector<std::vector<std::size_t>> shape, int steps_each)
      : inputs(std::move(shape)), values(inputs.size()), steps(steps_each) {}

  void evaluate(std::size_t node) {
    std::uint64_t sum = node;
    for (const std::size_t input : inputs[node]) sum += values[input];
    values[node] = churn(sum, steps);
  }

  std::vector<std::vector<std::size_t>> inputs;
  std::vector<std::uint64_t> values;
  int steps;
};

using Shape = std::vector<std::vector<std::size_t>> (*)(std::size_t side);

auto wavefront(std::size_t side) {
  std::vector<std::vector<std::size_t>> inputs(side * side);
  for (std::size_t node = 0; node < inputs.size(); ++node) {
    if (node >= side) inputs[node].push_back(node - side);
    if (node % side != 0) inputs[node].push_back(node - 1);
  }
  return inputs;
}

auto chain(std::size_t side) {
  std::vector<std::vector<std::size_t>> inputs(side * side);
  for (std::size_t node = 1; node < inputs.size(); ++node) inputs[node] = {node - 1};
  return inputs;
}

// The first node precedes all others, and the last follows them.
auto fan(std::size_t side) {
  std::vector<std::vector<std::size_t>> inputs(side * side);
  for (std::size_t node = 1; node + 1 < inputs.size(); ++node) {
    inputs[node] = {0};
    inputs.back().push_back(node);
  }
  return inputs;
}

/// Builds the circuit's graph, and hands `use` a callable that runs it once.
void with_graph(Filch, Circuit& circuit, auto use) {
  filch::TaskGraph graph;
  std::vector<filch::TaskGraph::Node> nodes;
  for (std::size_t i = 0; i < circuit.inputs.size(); ++i) {
    nodes.push_back(graph.add([&circuit, i] { circuit.evaluate(i); }));
    for (const std::size_t input : circuit.inputs[i]) nodes[input].precede(nodes[i]);
  }
  use([&] { graph.run(); });
}

// The lightweight policy would run successors serially and nested, which a chain cannot afford.
void with_graph(Tbb, Circuit& circuit, auto use) {
  using tbb::flow::continue_msg;
  tbb::flow::graph graph;
  std::deque<tbb::flow::continue_node<continue_msg>> nodes;
  for (std::size_t i = 0; i < circuit.inputs.size(); ++i) {
    nodes.emplace_back(graph, [&circuit, i](continue_msg) { circuit.evaluate(i); });
    for (const std::size_t input : circuit.inputs[i]) tbb::flow::make_edge(nodes[input], nodes[i]);
  }
  use([&] {
    nodes.front().try_put({});
    graph.wait_for_all();
  });
}

void with_graph(Serial, Circuit& circuit, auto use) {
  use([&] {
    for (std::size_t i = 0; i < circuit.inputs.size(); ++i) circuit.evaluate(i);
  });
}

enum class Timed { run, build_and_run };

void add_graph(Row row, Shape shape, std::size_t side, int steps, Timed timed = Timed::run) {
  row.items = static_cast<double>(side * side);
  add<Filch, Tbb, Serial>(std::move(row), [=](auto runtime, Trial& trial) {
    Circuit circuit(shape(side), steps);
    Circuit expected = circuit;
    const auto once = [](auto run) { run(); };
    with_graph(Serial{}, expected, once);
    if (timed == Timed::run) {
      with_graph(runtime, circuit, [&](auto run) { trial.time(run); });
    } else {
      trial.time([&] { with_graph(runtime, circuit, once); });
    }
    trial.check(circuit.values == expected.values);
  });
}

Row main_row(std::string name) {
  return {.name = std::move(name), .must = {2, Tbb::name}, .goal = {4, Tbb::name}};
}
Row extra_row(std::string name) {
  return {.name = std::move(name), .must = {1, Tbb::name}, .min_seconds = 0.02, .extra = true};
}

const Family rows{[] {
  add_pipeline(main_row("pipeline/near-empty, per item"), 100'000, 1);
  add_graph(main_row("graph/wavefront, per node"), wavefront, 256, 1);
  add_graph(main_row("graph/build and run, per node"), wavefront, 256, 1, Timed::build_and_run);
  add_graph(extra_row("graph/chain, per node"), chain, 256, 1);
  add_graph(extra_row("graph/fan, per node"), fan, 256, 1);
  for (const int steps : {100, 300, 1000, 10'000})
    add_pipeline(extra_row("pipeline/" + std::to_string(steps) + " steps, per item"), 2000, steps);
  for (const std::size_t side : {10U, 100U, 1000U, 10'000U}) {
    for (const int steps : {1, dear_steps}) {
      const std::string suffix = size_label(side * side) + (steps == 1 ? " cheap" : " dear");
      add_pipeline(extra_row("sizes/pipeline " + suffix), side * side, steps);
      // Graphs of 100M nodes would take tens of gigabytes.
      if (side <= 1000) add_graph(extra_row("sizes/graph " + suffix), wavefront, side, steps);
    }
  }
}};

}  // namespace bench::flows
