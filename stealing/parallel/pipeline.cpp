// A thread carries one item through as many stages as it can. docs/protocols/pipeline.md gives the protocol.
#include <filch/detail/pipeline.hpp>

#include <algorithm>
#include <filch/task_group.hpp>
#include <memory>
#include <span>
#include <vector>

#include "profile/stages.hpp"
#include "seated.hpp"

namespace filch::detail {
namespace {

using namespace std::chrono_literals;

/// Items that come faster than this would only be slowed by one more thread's cache misses.
constexpr std::chrono::nanoseconds brisk_item = 150ns;
constexpr std::chrono::nanoseconds first_glance = 500ns;
constexpr std::chrono::nanoseconds longest_glance = 4us;
constexpr std::chrono::nanoseconds longest_watch = 100us;

/// The place of one item in flight. Stages write their results to its two slots in turn.
class alignas(64) Carrier {
 public:
  Carrier(std::size_t slot_size, std::align_val_t alignment)
      : slots_(static_cast<std::byte*>(::operator new(2 * slot_size, alignment))),
        slot_size_(slot_size),
        alignment_(alignment) {}
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier() { ::operator delete(slots_, alignment_); }

  [[nodiscard]] void* input() const noexcept { return slots_ + (stage + 1) % 2 * slot_size_; }
  [[nodiscard]] void* output() const noexcept { return slots_ + stage % 2 * slot_size_; }

  std::size_t stage = 0;  // The next to run. It holds an item from stage 1 until it is past the last.
  std::uint64_t number = 0;
  Carrier* next = nullptr;  // Among the free ones, or the ready ones.

 private:
  std::byte* slots_;
  std::size_t slot_size_;
  std::align_val_t alignment_;
};

/// Lets one item at a time into a stage, the earliest first.
class Gate {
 public:
  /// False if the item has to wait here.
  bool enter(Carrier& item, bool is_ordered) {
    if (admits(item, is_ordered)) return is_busy_ = true;
    waiting_.push_back(&item);
    std::ranges::push_heap(waiting_, is_later);
    return false;
  }

  /// Returns the waiting item that has now entered, if any.
  Carrier* leave(bool is_ordered) noexcept {
    ++passed_;
    is_busy_ = false;
    if (waiting_.empty() || !admits(*waiting_.front(), is_ordered)) return nullptr;
    is_busy_ = true;
    std::ranges::pop_heap(waiting_, is_later);
    Carrier* item = waiting_.back();
    waiting_.pop_back();
    return item;
  }

 private:
  static constexpr auto is_later = [](const Carrier* a, const Carrier* b) { return a->number > b->number; };

  [[nodiscard]] bool admits(const Carrier& item, bool is_ordered) const noexcept {
    return !is_busy_ && (!is_ordered || item.number == passed_);
  }

  bool is_busy_ = false;
  std::uint64_t passed_ = 0;
  std::vector<Carrier*> waiting_;
};

class Pipeline {
 public:
  Pipeline(std::size_t max_in_flight, const std::stop_token& stop, std::span<const StageOps> stages)
      : stages_(stages), stop_(stop), gates_(stages.size()), room_(max_in_flight) {
    for (const StageOps& stage : stages) {
      alignment_ = std::max(alignment_, stage.alignment);
      slot_size_ = std::max(slot_size_, stage.size);
    }
    slot_size_ = (slot_size_ + alignment_ - 1) / alignment_ * alignment_;
  }

  ~Pipeline() {
    for (const auto& item : carriers_) {
      if (item->stage != 0 && item->stage != stages_.size()) stages_[item->stage - 1].destroy(item->input());
    }
  }

  void run() {
    group_.run([this] { work(false); });
    group_.wait();
  }

 private:
  [[gnu::flatten]] void work(bool is_invited) {
    for (Carrier* item = next_step(nullptr, is_invited); item != nullptr; item = next_step(item, false)) {
      do {
        if (stop_.stop_requested()) group_.cancel();
        if (group_.is_cancelled()) return;
        const StageOps& stage = stages_[item->stage];
        // At its end the source stays taken, so nobody calls it again.
        if (!stage.run(stage.stage, item->input(), item->output())) return has_source_ended_.store(true);
        ++item->stage;
      } while (is_parallel(item->stage - 1) && is_parallel(item->stage));
    }
  }

  [[nodiscard]] bool is_parallel(std::size_t stage) const noexcept {
    return stage != stages_.size() && stages_[stage].kind == StageKind::parallel;
  }
  [[nodiscard]] bool is_ordered(std::size_t stage) const noexcept {
    return stages_[stage].kind == StageKind::ordered;
  }

  /// Hands in an item that has been through a stage, and returns the one to work on next, if any.
  Carrier* next_step(Carrier* item, bool is_invited) {
    bool invites = false;
    {
      const Lock lock(mutex_);
      if (is_invited) has_invitation_ = false;
      if (item != nullptr && !move_on(*item)) item = nullptr;
      if (item == nullptr) item = take_work();
      invites = !has_invitation_ && (ready_ != nullptr || may_start_item());
      if (invites) has_invitation_ = true;
    }
    if (invites) invite();
    return item;
  }

  [[gnu::noinline]] void invite() {
    group_.run([this] {
      watch_while_brisk();
      work(true);
    });
  }

  /// False if the item is done, or has to wait.
  bool move_on(Carrier& item) FILCH_REQUIRES(mutex_) {
    const std::size_t left = item.stage - 1;
    if (left == 0) {
      is_source_taken_ = false;
      // Relaxed: written under the lock, and only a hint outside it.
      item.number = started_.load(std::memory_order_relaxed);
      started_.store(item.number + 1, std::memory_order_relaxed);
    } else if (!is_parallel(left)) {
      if (Carrier* admitted = gates_[left].leave(is_ordered(left)))
        admitted->next = std::exchange(ready_, admitted);
    }
    if (item.stage == stages_.size()) {
      item.next = std::exchange(free_, &item);
      ++room_;
      return false;
    }
    return is_parallel(item.stage) || gates_[item.stage].enter(item, is_ordered(item.stage));
  }

  [[nodiscard]] bool may_start_item() const noexcept FILCH_REQUIRES(mutex_) {
    return !is_source_taken_ && room_ != 0;
  }

  /// An item that a gate has let in, or else an empty carrier for the source.
  Carrier* take_work() FILCH_REQUIRES(mutex_) {
    if (ready_ != nullptr) return std::exchange(ready_, ready_->next);
    if (!may_start_item()) return nullptr;
    if (free_ == nullptr) add_carrier();
    is_source_taken_ = true;
    --room_;
    free_->stage = 0;
    return std::exchange(free_, free_->next);
  }

  [[gnu::noinline]] void add_carrier() FILCH_REQUIRES(mutex_) {
    free_ = carriers_.emplace_back(std::make_unique<Carrier>(slot_size_, std::align_val_t{alignment_})).get();
  }

  /// Holds a thread that was invited back, for a while, as long as the others are quick without it.
  void watch_while_brisk() const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    Clock::time_point now = start;
    // Relaxed: only a hint.
    std::uint64_t seen = started_.load(std::memory_order_relaxed);
    for (auto glance = first_glance; now - start < longest_watch;
         glance = std::min(2 * glance, longest_glance)) {
      const Clock::time_point before = now;
      for (; (now = Clock::now()) - before < glance; cpu_relax()) {
        if (has_source_ended_.load()) return;
      }
      const std::uint64_t earlier = std::exchange(seen, started_.load(std::memory_order_relaxed));
      if (static_cast<std::int64_t>(seen - earlier) * brisk_item < now - before) return;
    }
  }

  const std::span<const StageOps> stages_;
  const std::stop_token& stop_;
  Atomic<bool> has_source_ended_{false};
  std::size_t slot_size_ = 1;
  std::size_t alignment_ = 64;
  std::vector<Gate> gates_ FILCH_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Carrier>> carriers_ FILCH_GUARDED_BY(mutex_);

  alignas(64) Mutex mutex_;
  bool is_source_taken_ FILCH_GUARDED_BY(mutex_) = false;
  bool has_invitation_ FILCH_GUARDED_BY(mutex_) = false;  // A task that will call next_step() is pending.
  std::size_t room_ FILCH_GUARDED_BY(mutex_);
  Carrier* free_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Carrier* ready_ FILCH_GUARDED_BY(mutex_) = nullptr;
  Atomic<std::uint64_t> started_{0};

  alignas(64) TaskGroup group_;
};

}  // namespace

void run_pipeline(Count max_in_flight, const std::stop_token& stop, const StageOps* stages,
                  std::size_t count) {
  const auto limit = static_cast<std::size_t>(max_in_flight.checked("max_in_flight", 1));
  if (Profiler* profiler = Profiler::current()) {
    ProfiledStages profiled(*profiler, {stages, count}, limit);
    return Pipeline(limit, stop, profiled.ops()).run();
  }
  run_seated([&] { Pipeline(limit, stop, {stages, count}).run(); });
}

}  // namespace filch::detail
