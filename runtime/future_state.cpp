#include <filch/detail/future_state.hpp>

#include <filch/detail/pool_core.hpp>
#include <filch/detail/unwinding.hpp>
#include <filch/detail/waiter.hpp>

namespace filch::detail {
namespace {

/// Stands in the listener's place once it is too late to add one.
struct Sealed final : Listener {
  Ref<FutureState> on_ready(FutureState& /*source*/, Ref<FutureState> /*held*/,
                            bool /*ends_task*/) noexcept override {
    return {};
  }
};
constinit Sealed sealed;

/// About what it costs to sleep and be woken.
constexpr std::chrono::microseconds spin_before_sleep{20};

[[gnu::noinline]] void call_listener(Listener& listener, FutureState& source) noexcept {
  const FreshStart fresh_start;
  Ref<FutureState> next = listener.on_ready(source, {}, false);
  if (FutureState* state = next.get()) state->publish(std::move(next), nullptr);
}

}  // namespace

FutureState::~FutureState() {
  if (PoolCore* home = home_.load()) home->release();
}

void FutureState::wait() {
  if (is_ready()) return;
  // Relaxed: the flag publishes it.
  if ((word_.load() & enrolled) != 0 &&
      enrolled_in_fork_.load(std::memory_order_relaxed) != static_cast<std::uint16_t>(os::fork_generation)) {
    home_.load()->check_not_inherited();
  }
  Waiter(*this).wait();
}

void FutureState::run_if_queued() {
  if (current_context != nullptr) Waiter(*this).try_to_run(*this);
}

bool FutureState::wait_until(Deadline deadline) {
  for (bool in_time = true;;) {
    const std::uint32_t word = word_.load();
    if ((word & ready) != 0 || !in_time) return (word & ready) != 0;
    in_time = await_change(word, deadline);
  }
}

bool FutureState::await_change(std::uint32_t before, Deadline deadline) {
  const auto differs = [&](std::uint32_t word) {
    return (word & ready) != 0 || (word ^ before) >= one_nudge;
  };
  std::chrono::nanoseconds budget = spin_before_sleep;
  if (deadline != never) {
    const Deadline now = std::chrono::steady_clock::now();
    if (deadline <= now) return false;
    budget = std::min(budget, deadline - now);
  }
  for (Spin spin(budget); spin.again();) {
    if (differs(word_.load())) return true;
  }
  const BlockedRegion blocked;
  for (;;) {
    const std::uint32_t word = word_.fetch_or(slept_on) | slept_on;
    if (differs(word)) return true;
    if (!futex_wait(word_, word, deadline)) return false;
  }
}

void FutureState::nudge() noexcept {
  if ((word_.fetch_add(one_nudge) & slept_on) != 0) futex_wake_all(word_);
}

bool FutureState::cancel() noexcept {
  // The state is often cold and spans two lines, and the locked steps below would fetch them one by one.
  __builtin_prefetch(reinterpret_cast<const char*>(this) + sizeof(FutureState) + 24, 1, 0);
  // A continuation that runs here may destroy the caller's future.
  const Ref<FutureState> alive(this);
  if (drop(nullptr)) return true;
  if ((word_.fetch_or(stop_requested) & ready) == 0) request_stop();
  return false;
}

bool FutureState::drop(std::exception_ptr why) noexcept {
  const std::uint32_t word = claim_as(why ? failed : cancelled);
  if ((word & claimed) != 0) return false;
  PoolCore* pool = (word & enrolled) != 0 ? home_.load() : nullptr;
  if (pool != nullptr && pool->is_inherited()) pool = nullptr;
  if (pool != nullptr) {
    // The accounts close before any user code runs, as that may destroy the pool and wait for it.
    pool->on_withdrawn(*this);
    Tally& counts = pool->tally();
    counts.add(why ? Counter::rejected : Counter::cancelled);
    counts.add(Counter::finished);
  }
  error_ = std::exchange(why, nullptr);
  discard();
  publish();
  if (pool != nullptr) pool->settle();
  return true;
}

bool FutureState::end_cancelled() noexcept {
  discard();
  publish();
  release();
  return true;
}

bool FutureState::unclaim() noexcept {
  std::uint32_t word = word_.load();
  do {
    if ((word & stop_requested) != 0) return false;
  } while (!word_.compare_exchange_weak(word, word & ~std::uint32_t{claimed}));
  return true;
}

void FutureState::mark_refused(RejectReason reason) noexcept {
  word_.fetch_or((static_cast<std::uint32_t>(reason) + 1) * one_refusal);
}

void FutureState::on_task_destroyed() noexcept {
  const std::uint32_t word = word_.load();
  // A policy that throws has told the submitter, who gets no future.
  const bool is_refused = (word & refusal) != 0 && (word & claimed) == 0 && !is_unwinding();
  const auto reason = static_cast<RejectReason>((word & refusal) / one_refusal - 1);
  drop(is_refused ? home_.load()->rejection_error(reason) : nullptr);
}

std::exception_ptr FutureState::run_body(const std::stop_token& pool_stop) noexcept {
  std::exception_ptr error;
  try {
    invoke(pool_stop);
  } catch (...) {
    error = std::current_exception();
  }
  discard();
  return error;
}

void FutureState::run_unpooled(const std::stop_token& stop) noexcept {
  if (!claim()) return;
  const Ref<FutureState> alive(this);
  const FreshStart fresh_start;
  std::exception_ptr error = run_body(stop);
  set_error(std::exchange(error, nullptr), stop.stop_requested());
  publish();
}

void FutureState::set_error(std::exception_ptr error, bool pool_is_stopping) noexcept {
  if (!error) return;
  const bool obeyed = (pool_is_stopping || (word_.load() & stop_requested) != 0 || is_stop_coming()) &&
                      is_cancellation(error);
  word_.fetch_or(obeyed ? cancelled : failed);
  error_ = std::move(error);
}

void FutureState::skip_body(FutureState& source) noexcept {
  word_.fetch_or(source.was_cancelled() ? cancelled : failed);
  error_ = std::exchange(source.error_, nullptr);
  discard();
}

void FutureState::set_home(PoolCore* pool) noexcept {
  if (pool == nullptr || pool == home_.load()) return;
  pool->retain();
  if (PoolCore* old = home_.exchange(pool)) old->release();
}

// A cancelled state may be changing its home just now, and has nothing to report anyway.
bool FutureState::share_home(FutureState& source) noexcept {
  PoolCore* home = source.was_cancelled() ? nullptr : source.home_.load();
  set_home(home);
  return home != nullptr;
}

bool FutureState::enrol(PoolCore& pool) noexcept {
  std::uint32_t word = word_.load();
  if ((word & claimed) != 0) return false;
  set_home(&pool);
  // Relaxed: the exchange below publishes it.
  enrolled_in_fork_.store(static_cast<std::uint16_t>(os::fork_generation), std::memory_order_relaxed);
  while (!word_.compare_exchange_weak(
      word, ((word | enrolled) & ~std::uint32_t{handed_back | refusal}) + one_nudge)) {
    if ((word & claimed) != 0) return false;
  }
  if ((word & slept_on) != 0) futex_wake_all(word_);
  return true;
}

// Relaxed: whatever shares the state publishes these.
void FutureState::enrol_unshared(PoolCore& pool) noexcept {
  pool.retain();
  home_.store(&pool, std::memory_order_relaxed);
  enrolled_in_fork_.store(static_cast<std::uint16_t>(os::fork_generation), std::memory_order_relaxed);
  word_.store(word_.load() | enrolled, std::memory_order_relaxed);
}

bool FutureState::unenrol(bool is_handed_back) noexcept {
  std::uint32_t word = word_.load();
  do {
    if ((word & claimed) != 0) return false;
  } while (!word_.compare_exchange_weak(
      word, (word & ~std::uint32_t{enrolled | placed}) | (is_handed_back ? handed_back : 0U)));
  if (is_handed_back) nudge();
  return true;
}

bool FutureState::listen(Listener& listener) noexcept {
  Listener* none = nullptr;
  if (listener_.compare_exchange_strong(none, &listener)) return true;
  // No user code runs between seal() and mark_ready().
  while (!is_ready()) yield_cpu();
  return false;
}

bool FutureState::unlisten(Listener& listener) noexcept {
  Listener* expected = &listener;
  return listener_.compare_exchange_strong(expected, nullptr);
}

Listener* FutureState::seal() noexcept { return listener_.exchange(&sealed); }

void FutureState::mark_ready() noexcept {
  // A reader may destroy the state as soon as it is ready. Waking needs only the word's address.
  Futex& address = word_;
  const std::uint32_t word = address.fetch_add(ready);
  if ((word & (slept_on | abandoned)) == 0) return;
  if ((word & slept_on) != 0) futex_wake_all(address);
  if ((word & abandoned) != 0) stand_in_for_reader(word);
}

[[gnu::noinline]] void FutureState::stand_in_for_reader(std::uint32_t word) noexcept {
  discard_outcome();
  if ((word & orphaned) != 0) release();
}

void FutureState::publish() noexcept {
  Listener* listener = seal();
  mark_ready();
  if (listener != nullptr) call_listener(*listener, *this);
}

void FutureState::publish(Ref<FutureState> self, Availability* worker) noexcept {
  for (FutureState* state = this; state != nullptr; state = self.get()) {
    Listener* listener = state->seal();
    // Acquire: pairs with expect_reader(). The reader's reference lasts until mark_ready().
    if (listener == nullptr && state->has_reader_.load(std::memory_order_acquire)) self = {};
    // With a listener to call or a failure to report, the worker has more to do.
    if (worker != nullptr && listener == nullptr && (state->word_.fetch_or(finishing) & abandoned) == 0) {
      std::exchange(worker, nullptr)->on_available();
    }
    state->mark_ready();
    self = listener != nullptr ? listener->on_ready(*state, std::move(self), worker != nullptr)
                               : Ref<FutureState>();
  }
  if (worker != nullptr) worker->on_available();
}

bool FutureState::leave_outcome(std::uint32_t flags) noexcept {
  for (std::uint32_t word = word_.load(); (word & (ready | finishing)) == 0;) {
    if (word_.compare_exchange_weak(word, word | flags)) return true;
  }
  while (!is_ready()) yield_cpu();
  return false;
}

void FutureState::abandon() noexcept {
  if (!leave_outcome(abandoned)) discard_outcome();
}

void FutureState::release_reader() noexcept {
  if (leave_outcome(abandoned | orphaned)) return;
  discard_outcome();
  release();
}

void FutureState::discard_outcome() noexcept {
  discard_value();
  if (!error_) return;
  const std::exception_ptr error = std::exchange(error_, nullptr);
  if ((word_.load() & (cancelled | seen)) != 0) return;
  if (PoolCore* home = home_.load()) return home->runner().report(error);
  print_error("", error);
}

void FutureState::rethrow_once() {
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (was_cancelled()) throw Cancelled();
}

void FutureState::rethrow_shared() {
  if (error_) {
    word_.fetch_or(seen);
    std::rethrow_exception(error_);
  }
  if (was_cancelled()) throw Cancelled();
}

}  // namespace filch::detail
