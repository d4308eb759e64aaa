#include <list>
#include <map>

#include "backlog.hpp"
#include "fifo.hpp"

namespace filch::detail {
namespace {

/// One list of tasks for each priority in use. Some nodes are kept, so that a steady load allocates nothing.
class Levels {
 public:
  Levels() { spare_levels_.reserve(most_spare_levels); }

  /// Takes `task`, or throws std::bad_alloc and leaves it.
  void add(Task& task, int priority) {
    if (spare_nodes_.empty()) spare_nodes_.emplace_back();
    std::list<Task>& level = level_of(priority);
    level.splice(level.end(), spare_nodes_, spare_nodes_.begin());
    level.back() = std::move(task);
  }

  /// Takes the oldest task of the highest or of the lowest priority.
  bool take(Task& task, bool highest) noexcept {
    if (levels_.empty()) return false;
    const auto found = highest ? std::prev(levels_.end()) : levels_.begin();
    std::list<Task>& level = found->second;
    task = std::move(level.front());
    spare_nodes_.splice(spare_nodes_.begin(), level, level.begin());
    if (spare_nodes_.size() > most_spare_nodes) spare_nodes_.pop_front();
    if (level.empty()) {
      Map::node_type unused = levels_.extract(found);
      if (spare_levels_.size() < most_spare_levels) spare_levels_.push_back(std::move(unused));
    }
    return true;
  }

  void sweep(StaleTasks& stale) noexcept {
    for (auto& [priority, level] : levels_) level.remove_if([&](Task& task) { return stale.take(task); });
    std::erase_if(levels_, [](const auto& level) { return level.second.empty(); });
  }

 private:
  using Map = std::map<int, std::list<Task>>;
  static constexpr std::size_t most_spare_nodes = 4096, most_spare_levels = 1024;

  std::list<Task>& level_of(int priority) {
    const auto found = levels_.lower_bound(priority);
    if (found != levels_.end() && found->first == priority) return found->second;
    if (spare_levels_.empty()) return levels_.try_emplace(found, priority)->second;
    Map::node_type level = std::move(spare_levels_.back());
    spare_levels_.pop_back();
    level.key() = priority;
    return levels_.insert(found, std::move(level))->second;
  }

  Map levels_;
  std::list<Task> spare_nodes_;
  std::vector<Map::node_type> spare_levels_;
};

/// Producers only append to an inbox. Consumers sort it in before each choice, so the levels stay in their
/// cache.
class PriorityBacklog final : public Backlog {
 public:
  void push(Task& task, int priority) override {
    inbox_.push({TaskAccess::bytes_of(task), priority});
    TaskAccess::disown(task);
  }

  bool pop(Task& task) noexcept override { return take(task, true); }
  bool evict(Task& task) noexcept override { return take(task, false); }

  [[nodiscard]] std::int64_t size() const noexcept override {
    const std::int64_t removed = removed_.load();
    return inbox_.pushed() - removed;
  }

  void sweep(StaleTasks& stale) override {
    const Lock lock(mutex_);
    inbox_.remove_if([&](const Arrival& arrival) { return stale.take(arrival.task); });
    levels_.sweep(stale);
    removed_.fetch_add(stale.size());
  }

 private:
  struct Arrival {
    TaskBytes task;
    int priority;
  };

  bool take(Task& task, bool highest) noexcept {
    if (is_empty()) return false;
    const PoliteLock lock(mutex_);
    sort_in();
    if (!levels_.take(task, highest)) task = std::move(unsorted_);
    // Release: pairs with the load in size(), which then sees this task's push.
    if (task) removed_.store(removed_.load() + 1, std::memory_order_release);
    return static_cast<bool>(task);
  }

  // Without memory the arrivals wait, while those that are sorted in run and leave their nodes.
  void sort_in() noexcept FILCH_REQUIRES(mutex_) try {
    if (unsorted_) levels_.add(unsorted_, last_arrival_.priority);
    for (std::int64_t left = inbox_.size(); left > 0 && inbox_.pop(last_arrival_); --left) {
      TaskAccess::revive(last_arrival_.task, unsorted_);
      levels_.add(unsorted_, last_arrival_.priority);
    }
  } catch (const std::bad_alloc&) {
  }

  Fifo<Arrival> inbox_;
  Mutex mutex_;
  Atomic<std::int64_t> removed_{0};
  Arrival last_arrival_ FILCH_GUARDED_BY(mutex_){};
  Task unsorted_ FILCH_GUARDED_BY(mutex_);  // The last arrival, if there was no memory for it.
  Levels levels_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Backlog> make_priority_backlog() { return std::make_unique<PriorityBacklog>(); }

}  // namespace filch::detail
