#include <algorithm>
#include <deque>
#include <filch/detail/ledger.hpp>
#include <filch/detail/unordered_queue.hpp>

#include "backlog.hpp"
#include "polite_lock.hpp"

namespace filch::detail {
namespace {

/// Producers share nothing. Consumers take turns, so that a sweep can keep each producer's order.
class UnorderedBacklog final : public Backlog {
 public:
  void push(Task& task, int /*priority*/) override {
    tasks_.push(task);
    pushed_[Ledger::stripe()].count.fetch_add(1);
  }

  bool pop(Task& task) noexcept override {
    if (is_empty()) return false;
    const PoliteLock lock(mutex_);
    if (!swept_.empty()) {
      task = std::move(swept_.front());
      swept_.pop_front();
    } else if (!tasks_.try_pop(task)) {
      return false;
    }
    count_out(1);
    return true;
  }

  [[nodiscard]] bool is_empty() const noexcept override {
    // Relaxed: an old value can only send the caller to pop() in vain, or on to the stripes.
    const std::int64_t popped = popped_.load(std::memory_order_relaxed);
    if (popped < known_pushed_.load(std::memory_order_relaxed)) return false;
    const std::int64_t all = pushed();
    if (popped < all) known_pushed_.store(all, std::memory_order_relaxed);
    return popped >= all;
  }

  [[nodiscard]] std::int64_t size() const noexcept override {
    const std::int64_t popped = popped_.load();
    return std::max<std::int64_t>(pushed() - popped, 0);
  }

  void sweep(StaleTasks& stale) override {
    const Lock lock(mutex_);
    for (std::size_t left = tasks_.size(); left > 0; --left) {
      if (!tasks_.try_pop(swept_.emplace_back())) swept_.pop_back();
    }
    count_out(static_cast<std::int64_t>(std::erase_if(swept_, [&](Task& task) { return stale.take(task); })));
  }

 private:
  struct alignas(128) Stripe {
    Atomic<std::int64_t> count{0};
  };

  [[nodiscard]] std::int64_t pushed() const noexcept {
    std::int64_t sum = 0;
    for (const Stripe& stripe : pushed_) sum += stripe.count.load();
    return sum;
  }

  void count_out(std::int64_t tasks) noexcept FILCH_REQUIRES(mutex_) {
    // Relaxed: the lock orders the writers.
    popped_.store(popped_.load(std::memory_order_relaxed) + tasks, std::memory_order_relaxed);
  }

  UnorderedQueue tasks_;
  std::array<Stripe, Ledger::stripes> pushed_;
  Mutex mutex_;
  Atomic<std::int64_t> popped_{0};
  mutable Atomic<std::int64_t> known_pushed_{0};
  std::deque<Task> swept_ FILCH_GUARDED_BY(mutex_);  // The live tasks that a sweep took out. They go first.
};

}  // namespace

std::unique_ptr<Backlog> make_unordered_backlog() { return std::make_unique<UnorderedBacklog>(); }

}  // namespace filch::detail
