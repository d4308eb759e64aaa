#include "graph_plan.hpp"

#include <algorithm>
#include <filch/task_group.hpp>

#include "profile/profiler.hpp"
#include "seated.hpp"

namespace filch::detail {
namespace {

constexpr std::uint32_t no_step = UINT32_MAX;
constexpr std::uint32_t funnel_width = 256;
/// A longer list of successors is halved, so that releasing them is not a serial phase.
constexpr std::size_t longest_release = 16;

}  // namespace

GraphPlan::GraphPlan(std::uint32_t nodes, std::span<const Edge> edges) : nodes_(nodes), start_(nodes) {
  std::vector<std::uint32_t> inputs(nodes);
  for (const Edge edge : edges) ++inputs[edge.to];
  const auto funnels_of = [&](std::uint32_t node) {
    return inputs[node] > funnel_width ? (inputs[node] - 1) / funnel_width + 1 : 0;
  };
  for (std::uint32_t node = 0; node < nodes; ++node) start_ += funnels_of(node);
  steps_ = std::vector<Step>(start_ + 2);

  std::vector<Edge> added;
  std::vector<std::uint32_t> first_funnel(start_ == nodes ? 0 : nodes);
  for (std::uint32_t node = 0, funnel = nodes; node < nodes; ++node) {
    if (inputs[node] == 0) added.push_back({start_, node});
    if (funnels_of(node) != 0) first_funnel[node] = funnel;
    for (std::uint32_t left = funnels_of(node); left != 0; --left) added.push_back({funnel++, node});
  }

  // A counting sort by origin, which fills each list from its end.
  for (const Edge edge : edges) ++steps_[edge.from].first_successor;
  for (const Edge edge : added) ++steps_[edge.from].first_successor;
  for (std::size_t i = 1; i < steps_.size(); ++i) steps_[i].first_successor += steps_[i - 1].first_successor;
  successors_.resize(edges.size() + added.size());
  const auto connect = [&](Edge edge) {
    successors_[--steps_[edge.from].first_successor] = edge.to;
    ++steps_[edge.to].predecessors;
  };
  std::for_each(added.rbegin(), added.rend(), connect);
  std::for_each(edges.rbegin(), edges.rend(), [&](Edge edge) {
    if (!first_funnel.empty() && first_funnel[edge.to] != 0)
      edge.to = first_funnel[edge.to] + --inputs[edge.to] / funnel_width;
    connect(edge);
  });
}

std::optional<std::uint32_t> GraphPlan::find_cycle(std::span<const Edge> edges) const {
  if (std::ranges::all_of(edges, [](Edge edge) { return edge.from < edge.to; })) return std::nullopt;
  std::vector<std::uint32_t> arrived(steps_.size());
  for (std::vector<std::uint32_t> ready{start_}; !ready.empty();) {
    const std::uint32_t step = ready.back();
    ready.pop_back();
    for (const std::uint32_t next : successors_of(step)) {
      if (++arrived[next] == steps_[next].predecessors) ready.push_back(next);
    }
  }
  // Each node that was not reached waits for another such. Going back as often as there are nodes ends on a
  // cycle.
  std::optional<std::uint32_t> stuck;
  std::vector<std::uint32_t> waits_for(nodes_);
  for (const Edge edge : edges) {
    if (arrived[edge.from] == steps_[edge.from].predecessors) continue;
    waits_for[edge.to] = edge.from;
    stuck = edge.to;
  }
  for (std::uint32_t left = nodes_; stuck && left != 0; --left) stuck = waits_for[*stuck];
  return stuck;
}

class GraphPlan::Run {
 public:
  Run(GraphPlan& plan, std::span<Task> tasks) : plan_(plan), tasks_(tasks) {}

  void operator()(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { group_.cancel(); });
    group_.run([this] {
      Profiler* profiler = Profiler::current();
      profiler == nullptr ? follow(plan_.start_) : profile(*profiler);
    });
    group_.wait();
  }

 private:
  /// Runs the steps one by one, and tells `profiler` which of them each has waited for.
  void profile(Profiler& profiler) {
    std::vector<Path> ready_at(plan_.steps_.size(), profiler.here());
    Path end;
    for (std::vector<std::uint32_t> ready{plan_.start_}; !ready.empty() && !group_.is_cancelled();) {
      const std::uint32_t step = ready.back();
      ready.pop_back();
      profiler.go_on_from(ready_at[step]);
      if (step < tasks_.size()) TaskAccess::invoke(tasks_[step], stop_);
      const Path done = profiler.here();
      end.cover(done);
      const std::span<const std::uint32_t> successors = plan_.successors_of(step);
      for (const std::uint32_t next : successors) {
        ready_at[next].cover(successors.size() == 1 ? done : profiler.branch(done));
        if (arrive(plan_.steps_[next])) ready.push_back(next);
      }
    }
    profiler.go_on_from(end);
  }

  /// Runs a step, and then one of those that it makes ready, and so on, in a loop.
  void follow(std::uint32_t step) {
    while (step != no_step && !group_.is_cancelled()) {
      if (step < tasks_.size()) TaskAccess::invoke(tasks_[step], stop_);
      step = release(plan_.successors_of(step));
    }
  }

  /// Counts one arrival at each of `successors`. Returns one that is now ready, and spawns any others.
  std::uint32_t release(std::span<const std::uint32_t> successors) {
    while (successors.size() > longest_release) [[unlikely]] {
      const std::size_t half = successors.size() / 2;
      group_.run([this, upper = successors.subspan(half)] { follow(release(upper)); });
      successors = successors.first(half);
    }
    std::uint32_t kept = no_step;
    // Backwards, so that a thread by itself runs them in the order in which they were added.
    for (std::size_t i = successors.size(); i-- != 0;) {
      if (!arrive(plan_.steps_[successors[i]])) continue;
      if (kept != no_step) group_.run([this, kept] { follow(kept); });
      kept = successors[i];
    }
    return kept;
  }

  /// True for the last arrival, which also resets the count for the next run.
  static bool arrive(Step& step) noexcept {
    if (step.predecessors == 1) return true;
    // Acquire and release: the last arrival sees what the tasks before the others wrote.
    if (step.arrived.fetch_add(1, std::memory_order_acq_rel) + 1 != step.predecessors) return false;
    // Relaxed: the end of the run orders it.
    step.arrived.store(0, std::memory_order_relaxed);
    return true;
  }

  GraphPlan& plan_;
  const std::span<Task> tasks_;
  alignas(64) TaskGroup group_;
  const std::stop_token stop_ = group_.stop_token();
};

void GraphPlan::run(std::span<Task> tasks, const std::stop_token& stop) {
  run_seated([&] { Run(*this, tasks)(stop); });
}

}  // namespace filch::detail
