#include <filch/detail/continuation.hpp>

#include <filch/detail/waiter.hpp>
#include <future>
#include <vector>

namespace filch::detail {

void throw_no_state() { throw std::future_error(std::future_errc::no_state); }

/// The threads to tell when `next` has been queued. They are kept outside it, as the thread that queues it
/// must hold no reference by then: the last one could outlive the plug-in that has the destructor.
class Link::Waiters final : public RefCounted, public InBlock<Waiters> {
 public:
  explicit Waiters(FutureState& next) noexcept : next_(&next) {}

  void add(Ref<Mailbox> mailbox) {
    const Lock lock(mutex_);
    mailboxes_.push_back(std::move(mailbox));
  }

  void tell() noexcept {
    const Lock lock(mutex_);
    if (next_ == nullptr) return;
    for (const Ref<Mailbox>& mailbox : mailboxes_) mailbox->post(*next_);
  }

  /// `next` is about to end.
  void close() noexcept {
    const Lock lock(mutex_);
    next_ = nullptr;
  }

 private:
  Mutex mutex_;
  FutureState* next_ FILCH_GUARDED_BY(mutex_);
  std::vector<Ref<Mailbox>> mailboxes_ FILCH_GUARDED_BY(mutex_);
};

Link::Link(FutureState& next, ExecutorRef executor)
    : next_(next),
      executor_(std::move(executor)),
      waiters_(executor_ ? make_ref<Waiters>(next) : Ref<Waiters>()) {}
Link::~Link() = default;

void Link::follow(FutureState& source) noexcept {
  {
    const Lock lock(mutex_);
    source_ = &source;
  }
  next_.retain();  // For on_ready(), or for cut() if that comes first.
  if (source.listen(*this)) return;
  if (const Ref<FutureState> finished = on_ready(source, Ref(&source), false)) finished->publish();
}

void Link::cut() noexcept {
  FutureState* source = nullptr;
  {
    const Lock lock(mutex_);
    source = std::exchange(source_, nullptr);
  }
  if (waiters_) waiters_->close();
  if (source != nullptr && source->unlisten(*this)) next_.release();
}

// A waiter registers before it looks whether `next_` is queued, and on_ready() posts after queueing it.
void Link::trace(Waiter& waiter) {
  const Lock lock(mutex_);
  if (source_ == nullptr) return;
  waiter.depends_on(*source_);
  if (waiters_) waiters_->add(waiter.mailbox());
}

Ref<FutureState> Link::on_ready(FutureState& source, Ref<FutureState> held, bool ends_task) noexcept {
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
  held = {};
  const Ref<Waiters> waiters = waiters_;
  executor.hand_over(std::move(next));
  waiters->tell();
  return {};
}

}  // namespace filch::detail
