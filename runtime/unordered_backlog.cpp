#include <algorithm>
#include <filch/detail/backlog.hpp>
#include <filch/detail/polite_lock.hpp>
#include <filch/detail/stripes.hpp>
#include <filch/detail/unordered_queue.hpp>
#include <span>

namespace filch::detail {
namespace {

/// Producers share nothing. Consumers take turns, so that batches and sweeps keep each producer's order.
class UnorderedBacklog final : public Backlog {
 public:
  void push(Task& task, int /*priority*/) override {
    tasks_.push(TaskAccess::bytes_of(task));
    TaskAccess::disown(task);
    pushed_.own().fetch_add(1);
  }

  bool pop(Task& task) noexcept override {
    if (is_empty()) return false;
    const PoliteLock lock(mutex_);
    if (next_ == end_ && !refill()) return false;
    TaskAccess::revive(front_[next_++], task);
    if (next_ + lead < end_) TaskAccess::prefetch(front_[next_ + lead]);
    count_out(1);
    return true;
  }

  [[nodiscard]] bool is_empty() const noexcept override {
    // Relaxed: an old value can only send the caller to pop() in vain, or on to the stripes.
    const std::int64_t popped = popped_.load(std::memory_order_relaxed);
    return popped >= known_pushed_.load(std::memory_order_relaxed) && has_popped_all(popped);
  }

  [[nodiscard]] std::int64_t size() const noexcept override {
    const std::int64_t popped = popped_.load();
    return std::max<std::int64_t>(pushed() - popped, 0);
  }

  void sweep(StaleTasks& stale) override {
    const Lock lock(mutex_);
    const std::size_t behind = tasks_.size();
    front_.resize(std::max(end_ + behind, batch));
    end_ += tasks_.try_pop(front_.data() + end_, behind);
    std::size_t kept = 0;
    for (const TaskBytes& task : std::span(front_).subspan(next_, end_ - next_)) {
      if (!stale.take(task)) front_[kept++] = task;
    }
    next_ = 0;
    end_ = kept;
    front_.resize(std::max(end_, batch));
    count_out(stale.size());
  }

 private:
  static constexpr std::size_t batch = 256, lead = 4;

  [[nodiscard]] std::int64_t pushed() const noexcept {
    std::int64_t sum = 0;
    for (const auto& stripe : pushed_) sum += stripe.load();
    return sum;
  }

  [[gnu::noinline]] bool has_popped_all(std::int64_t popped) const noexcept {
    const std::int64_t all = pushed();
    // Relaxed: as in is_empty().
    if (popped < all) known_pushed_.store(all, std::memory_order_relaxed);
    return popped >= all;
  }

  [[gnu::noinline]] bool refill() noexcept FILCH_REQUIRES(mutex_) {
    next_ = 0;
    end_ = tasks_.try_pop(front_.data(), batch);
    return end_ > 0;
  }

  void count_out(std::int64_t tasks) noexcept FILCH_REQUIRES(mutex_) {
    // Relaxed: the lock orders the writers.
    popped_.store(popped_.load(std::memory_order_relaxed) + tasks, std::memory_order_relaxed);
  }

  UnorderedQueue tasks_;
  Stripes<Atomic<std::int64_t>> pushed_;
  Mutex mutex_;
  Atomic<std::int64_t> popped_{0};
  mutable Atomic<std::int64_t> known_pushed_{0};
  /// From `next_` to `end_`, the tasks that a refill or a sweep has taken out. They go first.
  std::vector<TaskBytes> front_ FILCH_GUARDED_BY(mutex_) = std::vector<TaskBytes>(batch);
  std::size_t next_ FILCH_GUARDED_BY(mutex_) = 0;
  std::size_t end_ FILCH_GUARDED_BY(mutex_) = 0;
};

}  // namespace

std::unique_ptr<Backlog> make_unordered_backlog() { return std::make_unique<UnorderedBacklog>(); }

}  // namespace filch::detail
