// Stands in for runtime/filch/detail/sync.hpp, and passes each operation to the model machine with its call
// site. An Atomic has the layout of the real one.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <type_traits>

#include "machine/machine.hpp"

namespace filch::detail {

template <class T>
class Atomic {
  using Order = std::memory_order;
  using Site = model::Site;
  static constexpr Order seq_cst = std::memory_order_seq_cst;

 public:
  constexpr Atomic() noexcept : Atomic(T()) {}
  constexpr Atomic(T value) noexcept : value_(value) {
    if (!std::is_constant_evaluated()) model::write(this);
  }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;

  T load(Order order = seq_cst, Site site = Site::current()) const noexcept {
    return value_of(model::load(word(), order, site));
  }
  void store(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    model::store(word(), bits_of(value), order, site);
  }

  T exchange(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    return update(model::Update::exchange, value, order, site);
  }
  T fetch_add(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    return update(model::Update::add, value, order, site);
  }
  T fetch_sub(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    return update(model::Update::subtract, value, order, site);
  }
  T fetch_and(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    return update(model::Update::bit_and, value, order, site);
  }
  T fetch_or(T value, Order order = seq_cst, Site site = Site::current()) noexcept {
    return update(model::Update::bit_or, value, order, site);
  }

  bool compare_exchange_strong(T& expected, T value, Order order = seq_cst,
                               Site site = Site::current()) noexcept {
    const std::uint64_t wanted = bits_of(expected);
    const std::uint64_t found = model::compare_exchange(word(), wanted, bits_of(value), order, site);
    if (found != wanted) expected = value_of(found);
    return found == wanted;
  }
  bool compare_exchange_weak(T& expected, T value, Order order = seq_cst,
                             Site site = Site::current()) noexcept {
    return model::choose(8) != 0 && compare_exchange_strong(expected, value, order, site);
  }

 private:
  using Bits = std::conditional_t<
      sizeof(T) == 1, std::uint8_t,
      std::conditional_t<sizeof(T) == 2, std::uint16_t,
                         std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

  static std::uint64_t bits_of(T value) noexcept { return __builtin_bit_cast(Bits, value); }
  static T value_of(std::uint64_t bits) noexcept { return __builtin_bit_cast(T, static_cast<Bits>(bits)); }

  [[nodiscard]] model::Word word() const noexcept { return {&value_, sizeof(T)}; }
  T update(model::Update how, T operand, Order order, Site site) noexcept {
    return value_of(model::update(word(), how, bits_of(operand), order, site));
  }

  alignas(sizeof(T)) mutable T value_;
};

using Futex = Atomic<std::uint32_t>;

inline bool futex_wait(
    Futex& word, std::uint32_t expected,
    std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max(),
    model::Site site = model::Site::current()) {
  return model::futex_wait(&word, expected, deadline.time_since_epoch().count(), site);
}
inline void futex_wake_one(Futex& word, model::Site site = model::Site::current()) {
  model::futex_wake(&word, 1, site);
}
inline void futex_wake_all(Futex& word, model::Site site = model::Site::current()) {
  model::futex_wake(&word, model::most_threads, site);
}

using model::heavy_barrier;
using model::light_barrier;
inline bool has_heavy_barrier() { return true; }

inline void cpu_relax() { model::yield(); }
inline void yield_cpu() { model::yield(); }

/// Time passes in leaps, so that a busy wait has few steps.
class Spin {
 public:
  explicit Spin(std::chrono::nanoseconds budget) : budget_(budget) {}

  bool again() {
    model::yield();
    elapsed_ += std::chrono::microseconds(model::choose(4) == 0 ? 1 : 12 * (1 + model::choose(4)));
    return elapsed_ < budget_;
  }

  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return elapsed_; }

 private:
  std::chrono::nanoseconds budget_;
  std::chrono::nanoseconds elapsed_{};
};

}  // namespace filch::detail
