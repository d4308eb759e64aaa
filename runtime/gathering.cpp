#include <filch/detail/gathering.hpp>

#include <algorithm>
#include <filch/detail/waiter.hpp>
#include <stdexcept>

namespace filch::detail {

Gathering::Gathering(FutureState& output, std::vector<FutureState*> inputs, bool needs_all)
    : output_(output),
      needs_all_(needs_all),
      awaited_((needs_all ? inputs.size() : 1) + 1),
      inputs_(std::move(inputs)) {
  if (!needs_all && inputs_.empty()) throw std::invalid_argument("filch: when_any needs at least one future");
}

void Gathering::start() noexcept {
  {
    const Lock lock(mutex_);
    for (FutureState* input : inputs_) {
      if (first_.load() != nullptr) break;
      listening_.fetch_add(1);
      if (!input->listen(*this)) on_ready(*input, {}, false);
    }
  }
  if (!arrive()) return;
  if (const Ref<FutureState> finished = finish()) finished->publish();
}

// The output cannot end while an input is listening, so only the last to arrive needs a reference to it.
Ref<FutureState> Gathering::on_ready(FutureState& source, Ref<FutureState> held,
                                     bool /*ends_task*/) noexcept {
  FutureState* none = nullptr;
  const bool is_last = (needs_all_ || first_.compare_exchange_strong(none, &source)) && arrive();
  const Ref<FutureState> alive(is_last ? &output_ : nullptr);
  held = {};
  listening_.fetch_sub(1);  // For the others, this object may be gone after that.
  return is_last ? finish() : Ref<FutureState>();
}

Ref<FutureState> Gathering::finish() noexcept {
  if (!output_.claim()) return {};
  if (needs_all_) {
    const Lock lock(mutex_);
    for (FutureState* input : inputs_) {
      if (output_.share_home(*input)) break;
    }
  } else {
    output_.share_home(*first_.load());
  }
  output_.set_error(output_.run_body({}));
  return Ref(&output_);
}

void Gathering::stop() noexcept {
  {
    const Lock lock(mutex_);
    for (FutureState* input : inputs_) {
      if (input->unlisten(*this)) listening_.fetch_sub(1);
    }
    inputs_ = {};
  }
  // The rest are between their seal and the count in on_ready(), where no user code runs.
  while (listening_.load() != 0) yield_cpu();
}

void Gathering::trace(Waiter& waiter) {
  const Lock lock(mutex_);
  std::for_each(inputs_.rbegin(), inputs_.rend(), [&](FutureState* input) { waiter.depends_on(*input); });
}

std::size_t Gathering::size() const noexcept {
  const Lock lock(mutex_);
  return inputs_.size();
}

std::size_t Gathering::first_ready() const noexcept {
  const Lock lock(mutex_);
  return static_cast<std::size_t>(std::ranges::find(inputs_, first_.load()) - inputs_.begin());
}

}  // namespace filch::detail
