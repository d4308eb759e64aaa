#pragma once

#include <cstddef>
#include <filch/detail/future_state.hpp>
#include <filch/detail/mutex.hpp>
#include <vector>

namespace filch::detail {

/// The part of `when_all` and `when_any` that does not depend on types: it runs `output` once all of the
/// inputs are ready, or one. The output keeps the inputs alive until it calls `stop`.
class Gathering final : Listener {
 public:
  Gathering(FutureState& output, std::vector<FutureState*> inputs, bool needs_all);

  void start() noexcept;
  /// Stops listening, so that the inputs can be used again.
  void stop() noexcept;
  void trace(Waiter& waiter);

  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] std::size_t first_ready() const noexcept;

 private:
  Ref<FutureState> on_ready(FutureState& source, Ref<FutureState> held, bool ends_task) noexcept override;
  /// True for the last one, which must `finish`.
  bool arrive() noexcept { return awaited_.fetch_sub(1) == 1; }
  Ref<FutureState> finish() noexcept;

  FutureState& output_;
  const bool needs_all_;
  Atomic<std::size_t> awaited_;       // One more than the inputs still needed, until start() is over.
  Atomic<std::size_t> listening_{0};  // Inputs that may still call on_ready(), or are inside it.
  Atomic<FutureState*> first_{nullptr};
  mutable Mutex mutex_;
  std::vector<FutureState*> inputs_ FILCH_GUARDED_BY(mutex_);
};

}  // namespace filch::detail
