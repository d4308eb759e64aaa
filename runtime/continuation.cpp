#include <filch/detail/continuation.hpp>

#include <filch/detail/waiter.hpp>
#include <future>

namespace filch::detail {

void throw_no_state() { throw std::future_error(std::future_errc::no_state); }

Link::Link(FutureState& next) noexcept : next_(next) {}
Link::~Link() = default;

void Link::follow(FutureState& source, ExecutorRef executor) noexcept {
  {
    const Lock lock(mutex_);
    source_ = &source;
    uses_executor_ = static_cast<bool>(executor);
  }
  executor_ = std::move(executor);
  next_.retain();  // For on_ready(), or for cut() if that comes first.
  if (source.listen(*this)) return;
  const Ref<FutureState> alive(&source);
  if (const Ref<FutureState> finished = on_ready(source, false)) finished->publish();
}

void Link::cut() noexcept {
  FutureState* source = nullptr;
  {
    const Lock lock(mutex_);
    source = std::exchange(source_, nullptr);
  }
  if (source != nullptr && source->unlisten(*this)) next_.release();
}

// A waiter registers before it looks whether `next_` is queued, and on_ready() posts after queueing it.
void Link::trace(Waiter& waiter) {
  const Lock lock(mutex_);
  if (source_ == nullptr) return;
  waiter.depends_on(*source_);
  if (uses_executor_) waiters_.push_back(waiter.mailbox());
}

Ref<FutureState> Link::on_ready(FutureState& source, bool ends_task) noexcept {
  auto next = Ref<FutureState>::adopt(&next_);
  const ExecutorRef executor = std::move(executor_);
  if (!executor || source.has_failed()) {
    if (!next->claim()) return {};
    next->share_home(source);
    if (source.has_failed()) {
      next->skip_body(source);
    } else {
      next->set_error(next->run_body({}));
    }
    return next;
  }
  if (ends_task && executor.try_run_next(*next)) return next;
  next->share_home(source);
  executor.hand_over(*next);
  std::vector<Ref<Mailbox>> waiters;
  {
    const Lock lock(mutex_);
    waiters.swap(waiters_);
  }
  for (const Ref<Mailbox>& mailbox : waiters) mailbox->post(*next);
  return {};
}

}  // namespace filch::detail
