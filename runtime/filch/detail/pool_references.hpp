// docs/protocols/futures.md has the argument.
#pragma once

#include <cstdint>
#include <filch/detail/ref.hpp>
#include <filch/detail/stripes.hpp>

namespace filch::detail {

/// A pool's reference count, for Ref. Every future holds a reference, so while the pool's handle is alive
/// they are counted in stripes, and no thread asks whether it had the last.
class PoolReferences {
 public:
  PoolReferences(const PoolReferences&) = delete;
  PoolReferences& operator=(const PoolReferences&) = delete;

  void retain() noexcept {
    if (!count_in_stripe(one)) total_.fetch_add(1);
  }

  /// Adds a reference unless the pool is already being destroyed.
  bool try_retain() noexcept { return count_in_stripe(one) || add_unless_zero(total_); }

  void release() noexcept {
    if (!count_in_stripe(-one)) add_to_total(-1);
  }

  /// Gives up the reference that the pool started with.
  void release_handle() noexcept {
    std::int64_t sum = 0;
    for (auto& stripe : stripes_) sum += stripe.exchange(gathered) / one;
    add_to_total(sum - handle_weight);
  }

 protected:
  PoolReferences() = default;
  virtual ~PoolReferences() = default;

 private:
  static constexpr std::int64_t gathered = 1, one = 2;
  /// More than can be released before the stripes that counted the references are gathered.
  static constexpr std::int64_t handle_weight = std::int64_t{1} << 62U;

  bool count_in_stripe(std::int64_t change) noexcept {
    return (stripes_.own().fetch_add(change) & gathered) == 0;
  }

  [[gnu::noinline]] void add_to_total(std::int64_t change) noexcept {
    if (total_.fetch_add(change) + change == 0) delete this;
  }

  Stripes<Atomic<std::int64_t>> stripes_;
  Atomic<std::int64_t> total_{handle_weight};
};

}  // namespace filch::detail
