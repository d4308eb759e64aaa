#include <list>
#include <map>

#include "backlog.hpp"
#include "polite_lock.hpp"

namespace filch::detail {
namespace {

/// One list of tasks for each priority in use. Some nodes are kept, so that a steady load allocates nothing.
class PriorityBacklog final : public Backlog {
 public:
  PriorityBacklog() { spare_levels_.reserve(most_spare_levels); }

  void push(Task& task, int priority) override {
    const PoliteLock lock(mutex_);
    if (spare_nodes_.empty()) spare_nodes_.emplace_back();
    std::list<Task>& level = level_of(priority);
    level.splice(level.end(), spare_nodes_, spare_nodes_.begin());
    level.back() = std::move(task);
    size_.fetch_add(1);
  }

  bool pop(Task& task) noexcept override { return take(task, true); }
  bool evict(Task& task) noexcept override { return take(task, false); }
  [[nodiscard]] std::int64_t size() const noexcept override { return size_.load(); }

  void sweep(StaleTasks& stale) override {
    const Lock lock(mutex_);
    for (auto& [priority, level] : levels_) level.remove_if([&](Task& task) { return stale.take(task); });
    std::erase_if(levels_, [](const auto& level) { return level.second.empty(); });
    size_.fetch_sub(stale.size());
  }

 private:
  using Levels = std::map<int, std::list<Task>>;
  static constexpr std::size_t most_spare_nodes = 4096, most_spare_levels = 256;

  std::list<Task>& level_of(int priority) FILCH_REQUIRES(mutex_) {
    const auto found = levels_.lower_bound(priority);
    if (found != levels_.end() && found->first == priority) return found->second;
    if (spare_levels_.empty()) return levels_.try_emplace(found, priority)->second;
    Levels::node_type level = std::move(spare_levels_.back());
    spare_levels_.pop_back();
    level.key() = priority;
    return levels_.insert(found, std::move(level))->second;
  }

  bool take(Task& task, bool most_urgent) noexcept {
    if (is_empty()) return false;
    const PoliteLock lock(mutex_);
    if (levels_.empty()) return false;
    const auto found = most_urgent ? std::prev(levels_.end()) : levels_.begin();
    std::list<Task>& level = found->second;
    task = std::move(level.front());
    spare_nodes_.splice(spare_nodes_.begin(), level, level.begin());
    if (spare_nodes_.size() > most_spare_nodes) spare_nodes_.pop_front();
    if (level.empty()) {
      Levels::node_type unused = levels_.extract(found);
      if (spare_levels_.size() < most_spare_levels) spare_levels_.push_back(std::move(unused));
    }
    size_.fetch_sub(1);
    return true;
  }

  alignas(128) Mutex mutex_;
  Atomic<std::int64_t> size_{0};
  Levels levels_ FILCH_GUARDED_BY(mutex_);
  std::list<Task> spare_nodes_ FILCH_GUARDED_BY(mutex_);
  std::vector<Levels::node_type> spare_levels_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Backlog> make_priority_backlog() { return std::make_unique<PriorityBacklog>(); }

}  // namespace filch::detail
