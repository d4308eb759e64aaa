#pragma once

#include <filch/detail/pipeline.hpp>
#include <span>
#include <vector>

#include "profiler.hpp"

namespace filch::detail {

/// Stands between a pipeline and its stages. One thread takes each item through them all before the next, and
/// this tells the profiler what each call would have to wait for on many.
class ProfiledStages {
 public:
  ProfiledStages(Profiler& profiler, std::span<const StageOps> stages, std::size_t max_in_flight)
      : profiler_(profiler), max_in_flight_(max_in_flight), ops_(stages.begin(), stages.end()) {
    stages_.reserve(stages.size());
    for (StageOps& ops : ops_) {
      ops.stage = &stages_.emplace_back(Stage{this, ops, profiler.here()});
      ops.run = [](const void* stage, void* input, void* output) {
        Stage& self = *static_cast<Stage*>(const_cast<void*>(stage));
        return self.owner->run(self, input, output);
      };
    }
  }
  ProfiledStages(const ProfiledStages&) = delete;
  ProfiledStages& operator=(const ProfiledStages&) = delete;
  ~ProfiledStages() {
    end_.cover(profiler_.here());
    profiler_.go_on_from(end_);
  }

  [[nodiscard]] std::span<const StageOps> ops() const noexcept { return ops_; }

 private:
  struct Stage {
    ProfiledStages* owner;
    StageOps original;
    Path free_at;
  };

  bool run(Stage& stage, void* input, void* output) {
    if (Profiler::current() != &profiler_) return stage.original.run(stage.original.stage, input, output);
    const bool is_source = &stage == &stages_.front();
    profiler_.here();
    if (is_source) item_ = profiler_.branch(take_room());
    if (is_source || stage.original.kind != StageKind::parallel) item_.cover(stage.free_at);
    profiler_.go_on_from(item_);
    const bool has_item = stage.original.run(stage.original.stage, input, output);
    stage.free_at = item_ = profiler_.here();
    end_.cover(item_);
    if (&stage == &stages_.back()) in_flight_.push_back(item_);
    return has_item;
  }

  /// When there is room for one more item.
  Path take_room() {
    if (in_flight_.size() < max_in_flight_) return {};
    const Path oldest = in_flight_.front();
    in_flight_.pop_front();
    return oldest;
  }

  Profiler& profiler_;
  const std::size_t max_in_flight_;
  std::vector<StageOps> ops_;
  std::vector<Stage> stages_;
  std::deque<Path> in_flight_;  // Where the latest items ended.
  Path item_;
  Path end_;
};

}  // namespace filch::detail
