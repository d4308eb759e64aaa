#include "places.hpp"

namespace filch::detail {
namespace {

constexpr std::chrono::milliseconds spare_keep_alive{250};

}  // namespace

void Places::unlist(Bed& bed) noexcept {
  sleepers_.remove(bed);
  bed.is_listed_ = false;
}

// While a start was failing, a worker may have gone to sleep trusting the searcher that never came.
void Places::recruit() noexcept {
  if (!wake_or_start(true)) wake_or_start(false);
}

/// False if it tried to start a worker and failed.
bool Places::wake_or_start(bool may_start) noexcept {
  Bed* bed = nullptr;
  {
    const Lock lock(mutex_);
    bed = sleepers_.back();
    // Otherwise every worker is awake or blocked, and will search before it sleeps.
    if (is_dismissed_ || (bed == nullptr && (!may_start || workers_ == most_workers_))) return true;
    std::uint64_t word = word_.load();
    do {
      if (!needs_searcher(word)) return true;
    } while (!word_.compare_exchange_weak(word, word + one_searcher));
    if (bed != nullptr) {
      unlist(*bed);
    } else {
      ++workers_;
      ++starting_;
    }
  }
  if (bed == nullptr) return start_counted_worker();
  host_.wake(bed->parker_);
  return true;
}

bool Places::start_counted_worker() noexcept {
  const bool has_started = host_.start_worker();
  const Lock lock(mutex_);
  --starting_;
  if (has_started) {
    has_worker_.store(true);
    return true;
  }
  --workers_;
  word_.fetch_sub(one_searcher);
  return false;
}

bool Places::start_first_worker() noexcept {
  for (; !has_worker_.load(); yield_cpu()) {
    {
      const Lock lock(mutex_);
      // Other threads are starting all the workers there can be, and may yet fail.
      if (workers_ >= parallelism_) continue;
      ++workers_;
      ++starting_;
      word_.fetch_add(one_searcher);
    }
    if (start_counted_worker()) return true;
    wake_or_start(false);
    return has_worker_.load();
  }
  return true;
}

void Places::lie_down(Bed& bed) noexcept {
  std::uint64_t word = 0;
  {
    const Lock lock(mutex_);
    word = word_.fetch_sub(one_searcher) - one_searcher;
    if (is_dismissed_) {
      bed.is_dismissed_ = true;
      return bed.parker_.unpark();
    }
    bed.is_listed_ = true;
    bed.may_retire_ = workers_ > parallelism_;
    sleepers_.push_back(bed);
  }
  // If there is work after all, the latest sleeper is woken, and that is most likely this one.
  recheck(word);
}

bool Places::sleep(Bed& bed) noexcept {
  if (bed.may_retire_) {
    if (bed.parker_.park(deadline_after(spare_keep_alive))) return !bed.is_dismissed_;
    const Lock lock(mutex_);
    // The pool keeps one worker that is sure to exist, for the tasks that it has accepted.
    if (bed.is_listed_ && workers_ > parallelism_ && workers_ > starting_ + 1) {
      unlist(bed);
      --workers_;
      return false;
    }
  }
  bed.parker_.park();
  return !bed.is_dismissed_;
}

void Places::dismiss() noexcept {
  const Lock lock(mutex_);
  is_dismissed_ = true;
  while (Bed* bed = sleepers_.back()) {
    unlist(*bed);
    bed->is_dismissed_ = true;
    bed->parker_.unpark();
  }
}

}  // namespace filch::detail
