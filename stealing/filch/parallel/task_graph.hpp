#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/detail/usage.hpp>
#include <filch/errors.hpp>
#include <filch/task.hpp>
#include <stop_token>
#include <string>
#include <utility>

namespace filch {

struct GraphOptions {
  /// A stop request on this token skips the nodes that have not started, and the call throws Cancelled.
  std::stop_token stop = {};
};

/// Tasks, and the order that some of them must keep. One thread at a time builds a graph; while it runs,
/// changing or running it throws std::logic_error.
class TaskGraph {
  struct State;

 public:
  /// Refers to a task for as long as its graph, or one that the graph was moved to, is alive.
  class Node {
   public:
    Node() = default;

    /// Makes this task finish before each of `later` starts. Throws std::invalid_argument for a node that is
    /// not in the same graph.
    template <std::same_as<Node>... Nodes>
    Node precede(Nodes... later) const {
      (link(*this, later), ...);
      return *this;
    }

    /// The reverse of `precede`.
    template <std::same_as<Node>... Nodes>
    Node succeed(Nodes... earlier) const {
      (link(earlier, *this), ...);
      return *this;
    }

    bool operator==(const Node&) const = default;

   private:
    friend class TaskGraph;
    Node(State* graph, std::uint32_t index) noexcept : graph_(graph), index_(index) {}
    static void link(Node from, Node to);

    State* graph_ = nullptr;
    std::uint32_t index_ = 0;
  };

  TaskGraph() = default;
  TaskGraph(TaskGraph&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  TaskGraph& operator=(TaskGraph other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~TaskGraph();

  /// Adds a task, which is called once in each run. It may take a std::stop_token, which is triggered when
  /// the run fails or is stopped. Past 2^31 nodes or edges, a graph throws std::length_error.
  template <Runnable F>
  Node add(F&& f) {
    return add_task(Task(std::forward<F>(f)), nullptr);
  }

  /// The same, with a name for `to_dot` and for errors. Other nodes go by their number, counted from 0.
  template <Runnable F>
  Node add(std::string name, F&& f) {
    return add_task(Task(std::forward<F>(f)), &name);
  }

  FILCH_USAGE(add, "takes f() or f(std::stop_token); capture any arguments, and std::move a move-only f");

  /// Runs every task after those that precede it, on the current pool. After a failure it skips the tasks
  /// that have not started, and rethrows. If there is a cycle it runs nothing, and throws
  /// std::invalid_argument that names a node on it.
  void run(const GraphOptions& options = {});

  /// The graph in Graphviz's DOT language.
  [[nodiscard]] std::string to_dot() const;

  [[nodiscard]] std::size_t size() const noexcept;

 private:
  Node add_task(Task&& task, std::string* name);

  State* state_ = nullptr;
};

}  // namespace filch
