#include <filch/parallel/task_graph.hpp>

#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "graph_plan.hpp"

namespace filch {
namespace {

constexpr std::size_t most_graph_parts = std::size_t{1} << 31U;

/// A DOT string that Graphviz shows as `text`.
std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (c == '&') {
      quoted += "&amp;";
    } else {
      quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return quoted + '"';
}

}  // namespace

struct TaskGraph::State {
  /// Comes before adding to `parts`, the nodes or the edges.
  void begin_change(std::size_t parts) {
    if (is_running.load()) throw std::logic_error("filch: a TaskGraph cannot change while it runs");
    if (parts + 1 >= most_graph_parts)
      throw std::length_error("filch: a TaskGraph has too many nodes or edges");
    plan.reset();
  }

  [[nodiscard]] std::string name_of(std::size_t node) const {
    return node < names.size() && !names[node].empty() ? names[node] : std::to_string(node);
  }

  void run(const std::stop_token& stop) {
    if (!plan) {
      plan.emplace(static_cast<std::uint32_t>(tasks.size()), edges);
      if (const std::optional<std::uint32_t> node = plan->find_cycle(edges))
        throw std::invalid_argument("filch: the TaskGraph has a cycle through node \"" + name_of(*node) +
                                    '"');
    }
    plan->run(tasks, stop);
  }

  std::vector<Task> tasks;
  std::vector<std::string> names;  // Up to the last node that has one.
  std::vector<detail::Edge> edges;
  std::optional<detail::GraphPlan> plan;
  detail::Atomic<bool> is_running{false};
};

TaskGraph::~TaskGraph() { delete state_; }

std::size_t TaskGraph::size() const noexcept { return state_ == nullptr ? 0 : state_->tasks.size(); }

TaskGraph::Node TaskGraph::add_task(Task&& task, std::string* name) {
  if (!task) throw std::invalid_argument("filch: a TaskGraph node needs a task");
  if (state_ == nullptr) state_ = new State;
  const std::size_t index = size();
  state_->begin_change(index);
  if (name != nullptr) state_->names.resize(index + 1);
  state_->tasks.push_back(std::move(task));
  if (name != nullptr) state_->names[index] = std::move(*name);
  return {state_, static_cast<std::uint32_t>(index)};
}

void TaskGraph::Node::link(Node from, Node to) {
  if (from.graph_ == nullptr || from.graph_ != to.graph_)
    throw std::invalid_argument("filch: an edge needs two nodes of the same TaskGraph");
  from.graph_->begin_change(from.graph_->edges.size());
  from.graph_->edges.push_back({from.index_, to.index_});
}

void TaskGraph::run(const GraphOptions& options) {
  if (state_ == nullptr) return;
  State& state = *state_;
  if (state.is_running.exchange(true)) throw std::logic_error("filch: this TaskGraph is running already");
  try {
    state.run(options.stop);
  } catch (...) {
    state.plan.reset();
    state.is_running.store(false);
    throw;
  }
  state.is_running.store(false);
}

std::string TaskGraph::to_dot() const {
  std::string dot = "digraph {\n";
  for (std::size_t node = 0; node < size(); ++node)
    dot += "  n" + std::to_string(node) + " [label=" + dot_string(state_->name_of(node)) + "];\n";
  if (state_ != nullptr) {
    for (const detail::Edge edge : state_->edges)
      dot += "  n" + std::to_string(edge.from) + " -> n" + std::to_string(edge.to) + ";\n";
  }
  return dot + "}\n";
}

}  // namespace filch
