#include <algorithm>
#include <latch>
#include <memory>

#include "support/algorithms.hpp"

namespace task_graph_test {

using Node = filch::TaskGraph::Node;

TEST_CASE("each node of a random graph runs once a run, after those that precede it") {
  test::on_each_pool([] {
    for (const std::size_t count : {1U, 2U, 50U, 1500U}) {
      std::mt19937_64 random(count);
      std::vector<std::vector<std::size_t>> inputs(count);
      std::vector<int> runs(count);
      std::atomic<bool> was_early{false};
      // Added in a shuffled order, so that edges point both ways.
      std::vector<std::size_t> order;
      for (std::size_t i = 0; i < count; ++i) order.push_back(i);
      std::ranges::shuffle(order, random);
      filch::TaskGraph graph;
      std::vector<Node> nodes(count);
      for (const std::size_t i : order) {
        nodes[i] = graph.add([&, i] {
          ++runs[i];
          if (std::ranges::any_of(inputs[i], [&](std::size_t input) { return runs[input] != runs[i]; }))
            was_early = true;
        });
      }
      for (int run = 1; run <= 4; ++run) {
        // Every other run has more edges: a few for most nodes, and very many into and out of some.
        for (std::size_t i = 1; i < count && run % 2 == 1; ++i) {
          for (std::size_t left = i % 400 == 0 ? 600 : random() % 3; left != 0; --left) {
            inputs[i].push_back(random() % 4 == 0 ? 0 : random() % i);
            nodes[inputs[i].back()].precede(nodes[i]);
          }
        }
        graph.run();
        CHECK(std::ranges::count(runs, run) == std::ssize(runs));
        CHECK(!was_early);
      }
    }
  });
}

TEST_CASE("a chain of a million nodes needs no deep stack") {
  filch::TaskGraph graph;
  int count = 0;
  Node first = graph.add([] {});
  for (int i = 0; i < 1'000'000; ++i) first = graph.add([&] { ++count; }).precede(first);
  graph.run();
  CHECK(count == 1'000'000);
}

TEST_CASE("nodes that do not depend on each other run at once") {
  std::latch together(4);
  filch::TaskGraph graph;
  const Node root = graph.add([] {});
  for (int i = 0; i < 4; ++i) graph.add([&] { together.arrive_and_wait(); }).succeed(root);
  filch::ForkJoinPool{{.parallelism = 4}}.invoke([&] { graph.run(); });
  CHECK(together.try_wait());
}

TEST_CASE("a graph with a cycle is refused, naming a node on it, and nothing runs") {
  filch::TaskGraph graph;
  int runs = 0;
  const auto add = [&](const char* name) { return graph.add(name, [&] { ++runs; }); };
  const Node after = add("after");
  const Node one = add("loop 1");
  const Node two = add("loop 2");
  add("before").precede(one);
  one.precede(two);
  two.precede(one, after);
  after.precede(add("long after"));
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_THROWS_WITH_AS(graph.run(), doctest::Contains("cycle through node \"loop "), std::invalid_argument);
  CHECK(runs == 0);

  graph = {};
  graph.add([] {});
  const Node selfish = graph.add([] {});
  selfish.precede(selfish);
  CHECK_THROWS_WITH(graph.run(), doctest::Contains("node \"1\""));
}

TEST_CASE("a failed node's successors are skipped, and the graph can run again") {
  test::on_each_pool([] {
    filch::TaskGraph graph;
    bool fails = true;
    int second_runs = 0;
    int seen_by_last = 0;
    const Node first = graph.add([] {});
    const Node second = graph.add([&] { fails ? throw std::runtime_error("node") : ++second_runs; });
    graph.add([&] { seen_by_last += 1 + second_runs; }).succeed(first, second);
    CHECK(test::message_of([&] { graph.run(); }) == "node");
    CHECK(seen_by_last == 0);
    fails = false;
    graph.run();
    CHECK(seen_by_last == 2);
  });
}

TEST_CASE("a running node's stop token is triggered when another node fails") {
  filch::TaskGraph graph;
  std::latch started(1);
  graph.add([&](const std::stop_token& stop) {
    started.count_down();
    test::spin_until([&] { return stop.stop_requested(); });
  });
  graph.add([&] {
    started.wait();
    throw std::runtime_error("node");
  });
  filch::ForkJoinPool pool{{.parallelism = 2}};
  CHECK(test::message_of([&] { pool.invoke([&] { graph.run(); }); }) == "node");
}

TEST_CASE("a graph refuses foreign nodes, and changes or another run while it runs") {
  filch::TaskGraph graph;
  filch::TaskGraph other;
  std::vector<std::string> refusals;
  Node node;
  node = graph.add([&] {
    refusals = {test::message_of([&] { graph.run(); }), test::message_of([&] { graph.add([] {}); }),
                test::message_of([&] { node.precede(node); })};
  });
  CHECK_THROWS_AS(node.precede(other.add([] {})), std::invalid_argument);
  CHECK_THROWS_AS(Node().precede(Node()), std::invalid_argument);
  graph.run();
  const std::string cannot_change = "filch: a TaskGraph cannot change while it runs";
  CHECK(refusals ==
        std::vector<std::string>{"filch: this TaskGraph is running already", cannot_change, cannot_change});
}

TEST_CASE("nodes stay valid when their graph is moved, and may be move-only") {
  filch::TaskGraph graph;
  std::string order;
  const Node last = graph.add([&, letter = std::make_unique<char>('b')] { order += *letter; });
  filch::TaskGraph moved = std::move(graph);
  moved.add([&] { order += 'a'; }).precede(last);
  moved.run();
  CHECK(order == "ab");
}

TEST_CASE("to_dot lists the nodes and edges, and keeps names as text") {
  filch::TaskGraph graph;
  graph.run();
  CHECK(graph.to_dot() == "digraph {\n}\n");
  const Node named = graph.add("say \"hi\"]; \\N &lt;\n\\", [] {});
  graph.add([] {}).precede(named);
  CHECK(graph.to_dot() == R"(digraph {
  n0 [label="say \"hi\"]; \\N &amp;lt;\n\\"];
  n1 [label="1"];
  n1 -> n0;
}
)");
}

}  // namespace task_graph_test
