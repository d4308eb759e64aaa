#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <filch/detail/stripes.hpp>

namespace filch::detail {

/// Durations, counted in stripes so that threads seldom write the same line.
class Histogram {
 public:
  /// The buckets' inclusive upper bounds, in nanoseconds. One more takes the rest.
  static constexpr std::array<std::int64_t, 17> bounds{
      1'000,         3'000,         10'000,         30'000,         100'000,        300'000,
      1'000'000,     3'000'000,     10'000'000,     30'000'000,     100'000'000,    300'000'000,
      1'000'000'000, 3'000'000'000, 10'000'000'000, 30'000'000'000, 100'000'000'000};

  // All relaxed: they only count.

  void add(std::int64_t nanoseconds) noexcept {
    Stripe& stripe = stripes_.own();
    const auto bucket =
        static_cast<std::size_t>(std::ranges::lower_bound(bounds, nanoseconds) - bounds.begin());
    stripe.counts[bucket].fetch_add(1, std::memory_order_relaxed);
    stripe.nanoseconds.fetch_add(static_cast<double>(nanoseconds), std::memory_order_relaxed);
  }

  [[nodiscard]] std::uint64_t count(std::size_t bucket) const noexcept {
    std::uint64_t total = 0;
    for (const Stripe& stripe : stripes_) total += stripe.counts[bucket].load(std::memory_order_relaxed);
    return total;
  }

  [[nodiscard]] double nanoseconds() const noexcept {
    double total = 0;
    for (const Stripe& stripe : stripes_) total += stripe.nanoseconds.load(std::memory_order_relaxed);
    return total;
  }

 private:
  struct Stripe {
    std::array<std::atomic<std::uint64_t>, bounds.size() + 1> counts{};
    std::atomic<double> nanoseconds{0};  // A long queue's waits add up to more than an integer holds.
  };
  Stripes<Stripe> stripes_;
};

struct Histograms {
  Histogram queue_wait;
  Histogram run_time;
  Histogram lateness;
};

}  // namespace filch::detail
