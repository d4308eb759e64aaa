#include <filch/detail/waiter.hpp>

#include <filch/detail/pool_core.hpp>
#include <filch/detail/unwinding.hpp>

namespace filch::detail {

void Mailbox::post(FutureState& state) noexcept {
  const Lock lock(mutex_);
  if (target_ == nullptr) return;
  try {
    posted_.emplace_back(&state);
  } catch (const std::bad_alloc&) {
    has_overflowed_ = true;
  }
  target_->nudge();
}

Waiter::~Waiter() {
  if (!mailbox_) return;
  std::vector<Ref<FutureState>> unread;
  const Lock lock(mailbox_->mutex_);
  mailbox_->target_ = nullptr;
  unread.swap(mailbox_->posted_);
}

Ref<Mailbox> Waiter::mailbox() {
  if (!mailbox_) mailbox_ = make_ref<Mailbox>(target_);
  return mailbox_;
}

void Waiter::wait() {
  if (current_context == nullptr) {
    target_.wait_until(never);
    return;
  }
  target_.trace(*this);
  for (;;) {
    // Read first, so that a nudge during the search below ends the sleep after it.
    const std::uint32_t word = target_.word_.load();
    if ((word & FutureState::ready) != 0) return;
    read_mail();
    trace_all();
    target_turn_ = never;
    try_to_run(target_);
    const Deadline next_turn = run_what_is_due();
    if (!target_.is_ready()) target_.await_change(word, std::min(next_turn, target_turn_));
  }
}

void Waiter::trace_all() {
  while (!untraced_.empty() && !target_.is_ready()) {
    const Ref<FutureState> state = std::move(untraced_.back());
    untraced_.pop_back();
    state->trace(*this);
    try_to_run(*state);
  }
}

void Waiter::read_mail() {
  if (!mailbox_) return;
  std::vector<Ref<FutureState>> posted;
  bool has_overflowed = false;
  {
    const Lock lock(mailbox_->mutex_);
    posted.swap(mailbox_->posted_);
    has_overflowed = std::exchange(mailbox_->has_overflowed_, false);
  }
  if (has_overflowed) target_.trace(*this);
  for (const Ref<FutureState>& state : posted) {
    if (!target_.is_ready()) try_to_run(*state);
  }
}

Deadline Waiter::run_what_is_due() {
  while (!not_yet_due_.empty() && !target_.is_ready()) {
    const auto first = not_yet_due_.begin();
    if (first->first > std::chrono::steady_clock::now()) return first->first;
    try_to_run(*not_yet_due_.extract(first).mapped());
  }
  return never;
}

void Waiter::try_to_run(FutureState& state) {
  std::uint32_t word = state.word_.load();
  if ((word & FutureState::claimed) != 0) return;
  // The home may change until the claim, so it is only compared here; the context keeps its own pool alive.
  const Context* context = Context::in(state.home_.load());
  if (context == nullptr) return;
  if ((word & FutureState::handed_back) != 0) {
    state.cancel();
    return;
  }
  if ((word & FutureState::enrolled) == 0) return;
  if (context->pool().traits_.serial)
    context->pool().refuse_use("it is serial, and its task waits for a later one");
  const Probe::Detour detour;
  const FreshStart fresh_start;
  if (const std::optional<Deadline> turn = context->pool().turn_of(state, *this)) {
    if (&state == &target_) {
      target_turn_ = *turn;
    } else if (*turn != never) {
      not_yet_due_.emplace(*turn, Ref(&state));
    }
    return;
  }
  while (!state.word_.compare_exchange_weak(word, word | FutureState::claimed)) {
    if ((word & FutureState::claimed) != 0 || (word & FutureState::enrolled) == 0) return try_to_run(state);
  }
  PoolCore& pool = *state.home_.load();
  pool.on_withdrawn(state);
  pool.run_job(state, {}, nullptr);
  pool.settle();
}

}  // namespace filch::detail
