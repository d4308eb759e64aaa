// Included before everything by `tests/run --delays`: filch's atomics then pause at random before and after
// each access, which holds open the windows that races need.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace test {

[[gnu::noinline]] inline void maybe_delay() noexcept {
  thread_local std::uint64_t state = 0;
  if (state == 0)
    state = static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  state = state * 6364136223846793005U + 1442695040888963407U;
  const std::uint64_t draw = state >> 52U;  // Out of 4,096.
  if (draw < 2) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  } else if (draw < 16) {
    std::this_thread::yield();
  } else if (draw < 96) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(20 * draw);
    while (std::chrono::steady_clock::now() < end) {
    }
  }
}

template <class T>
class DelayedAtomic : public std::atomic<T> {
  using Base = std::atomic<T>;
  using Order = std::memory_order;
  static constexpr Order strongest = std::memory_order_seq_cst;

  struct Delay {
    Delay() noexcept { maybe_delay(); }
    ~Delay() { maybe_delay(); }
  };

 public:
  using Base::Base;
  using Base::operator=;

  T load(Order order = strongest) const noexcept { return Delay(), Base::load(order); }
  void store(T value, Order order = strongest) noexcept { Delay(), Base::store(value, order); }
  T exchange(T value, Order order = strongest) noexcept { return Delay(), Base::exchange(value, order); }
  T fetch_add(T value, Order order = strongest) noexcept { return Delay(), Base::fetch_add(value, order); }
  T fetch_sub(T value, Order order = strongest) noexcept { return Delay(), Base::fetch_sub(value, order); }
  T fetch_or(T value, Order order = strongest) noexcept { return Delay(), Base::fetch_or(value, order); }
  T fetch_and(T value, Order order = strongest) noexcept { return Delay(), Base::fetch_and(value, order); }

  template <class... Orders>
  bool compare_exchange_weak(T& expected, T value, Orders... orders) noexcept {
    return Delay(), Base::compare_exchange_weak(expected, value, orders...);
  }
  template <class... Orders>
  bool compare_exchange_strong(T& expected, T value, Orders... orders) noexcept {
    return Delay(), Base::compare_exchange_strong(expected, value, orders...);
  }
};

}  // namespace test

#define FILCH_ATOMIC test::DelayedAtomic
