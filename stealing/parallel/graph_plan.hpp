#pragma once

#include <cstdint>
#include <filch/detail/sync.hpp>
#include <filch/task.hpp>
#include <optional>
#include <span>
#include <vector>

namespace filch::detail {

struct Edge {
  std::uint32_t from;
  std::uint32_t to;
};

/// A graph laid out for running, one run at a time.
class GraphPlan {
 public:
  GraphPlan(std::uint32_t nodes, std::span<const Edge> edges);

  /// A node that lies on a cycle, if there is any.
  [[nodiscard]] std::optional<std::uint32_t> find_cycle(std::span<const Edge> edges) const;

  /// Needs a graph without a cycle. A plan whose run has thrown cannot run again.
  void run(std::span<Task> tasks, const std::stop_token& stop);

 private:
  class Run;

  /// The graph's nodes come first. Then come funnels, which have no task and each count some of the edges
  /// into one node, so that threads do not all write one counter. Last is the start, which precedes every
  /// root.
  struct Step {
    std::uint32_t first_successor = 0;  // The next step's is this one's end.
    std::uint32_t predecessors = 0;
    Atomic<std::uint32_t> arrived{0};
  };

  [[nodiscard]] std::span<const std::uint32_t> successors_of(std::uint32_t step) const noexcept {
    return {successors_.data() + steps_[step].first_successor,
            successors_.data() + steps_[step + 1].first_successor};
  }

  std::uint32_t nodes_;
  std::uint32_t start_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> successors_;
};

}  // namespace filch::detail
