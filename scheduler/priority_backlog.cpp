#include <map>

#include "backlogs.hpp"
#include "fifo.hpp"

namespace filch::detail {
namespace {

/// The tasks of one priority, oldest first.
class Level {
 public:
  [[nodiscard]] bool empty() const noexcept { return tasks_.empty(); }
  [[nodiscard]] std::size_t room() const noexcept { return tasks_.capacity(); }
  void add(const TaskBytes& task) { tasks_.push_back(task); }

  void take(Task& task, std::size_t kept) noexcept {
    TaskAccess::revive(tasks_[taken_++], task);
    if (2 * taken_ >= tasks_.size()) close_up(kept);
  }

  void sweep(StaleTasks& stale) noexcept {
    close_up(room());
    std::erase_if(tasks_, [&](const TaskBytes& task) { return stale.take(task); });
    close_up(0);
  }

 private:
  void close_up(std::size_t kept) noexcept {
    tasks_.erase(tasks_.begin(), tasks_.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken_, 0)));
    if (room() <= kept + 8 * tasks_.size()) return;
    try {
      tasks_.shrink_to_fit();
    } catch (const std::bad_alloc&) {
    }
  }

  std::vector<TaskBytes> tasks_;
  std::size_t taken_ = 0;
};

/// A Level for each priority in use. Some empty ones are kept as spares.
class Levels {
 public:
  Levels() { spares_.reserve(most_spares); }

  /// Throws std::bad_alloc.
  void add(const TaskBytes& task, int priority) {
    const auto found = levels_.lower_bound(priority);
    if (found != levels_.end() && found->first == priority) return found->second.add(task);
    if (spares_.empty()) {
      Level level;
      level.add(task);
      levels_.emplace_hint(found, priority, std::move(level));
    } else {
      const std::size_t room = spares_.back().mapped().room();
      spares_.back().mapped().add(task);
      spare_room_ -= room;
      spares_.back().key() = priority;
      levels_.insert(found, std::move(spares_.back()));
      spares_.pop_back();
    }
  }

  /// Takes the oldest task of the highest or of the lowest priority.
  bool take(Task& task, bool highest) noexcept {
    if (levels_.empty()) return false;
    const auto found = highest ? std::prev(levels_.end()) : levels_.begin();
    found->second.take(task, levels_.size() <= roomy_levels ? ample_room : 16);
    if (found->second.empty()) {
      Map::node_type unused = levels_.extract(found);
      const std::size_t room = spare_room_ + unused.mapped().room();
      if (spares_.size() < most_spares && room <= roomy_levels * ample_room) {
        spares_.push_back(std::move(unused));
        spare_room_ = room;
      }
    }
    return true;
  }

  void sweep(StaleTasks& stale) noexcept {
    for (auto& [priority, level] : levels_) level.sweep(stale);
    std::erase_if(levels_, [](const auto& level) { return level.second.empty(); });
  }

 private:
  using Map = std::map<int, Level>;
  static constexpr std::size_t most_spares = 256;
  /// A few levels keep room for many tasks, so that a steady load allocates nothing.
  static constexpr std::size_t roomy_levels = 4, ample_room = 2048;

  Map levels_;
  std::vector<Map::node_type> spares_;
  std::size_t spare_room_ = 0;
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
    if (!levels_.take(task, highest) && std::exchange(has_unsorted_, false))
      TaskAccess::revive(last_.task, task);
    // Release: pairs with the load in size(), which then sees this task's push.
    if (task) removed_.store(removed_.load() + 1, std::memory_order_release);
    return static_cast<bool>(task);
  }

  // Without memory the arrivals wait, while those that are sorted in run and make room.
  void sort_in() noexcept FILCH_REQUIRES(mutex_) try {
    for (std::int64_t left = inbox_.size(); has_unsorted_ || (left-- > 0 && inbox_.pop(last_));) {
      has_unsorted_ = true;
      levels_.add(last_.task, last_.priority);
      has_unsorted_ = false;
    }
  } catch (const std::bad_alloc&) {
  }

  Fifo<Arrival> inbox_;
  Mutex mutex_;
  Atomic<std::int64_t> removed_{0};
  Arrival last_ FILCH_GUARDED_BY(mutex_){};
  bool has_unsorted_ FILCH_GUARDED_BY(mutex_) = false;  // There was no memory for `last_`.
  Levels levels_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Backlog> make_priority_backlog() { return std::make_unique<PriorityBacklog>(); }

}  // namespace filch::detail
