#pragma once

#include <filch/detail/sync.hpp>

#ifdef __clang__
#define FILCH_LOCKING(annotation) __attribute__((annotation))
#else
#define FILCH_LOCKING(annotation)
#endif
#define FILCH_GUARDED_BY(mutex) FILCH_LOCKING(guarded_by(mutex))
#define FILCH_REQUIRES(mutex) FILCH_LOCKING(requires_capability(mutex))

namespace filch::detail {

/// A four-byte lock for short sections that run no user code. It spins briefly, then sleeps.
class FILCH_LOCKING(capability("mutex")) Mutex {
 public:
  void lock() FILCH_LOCKING(acquire_capability()) {
    if (!seize()) lock_contended();
  }

  [[nodiscard]] bool try_lock() FILCH_LOCKING(try_acquire_capability(true)) { return seize(); }

  [[gnu::always_inline]] void unlock() FILCH_LOCKING(release_capability()) {
    // Release: pairs with the acquires in seize() and lock_contended().
    if (word_.exchange(unlocked, std::memory_order_release) == contended) futex_wake_one(word_);
  }

 private:
  static constexpr std::uint32_t unlocked = 0, locked = 1, contended = 2;

  bool seize() {
    std::uint32_t expected = unlocked;
    // Acquire: pairs with the release in unlock().
    return word_.compare_exchange_strong(expected, locked, std::memory_order_acquire);
  }

  [[gnu::noinline]] void lock_contended() {
    for (Spin spin(std::chrono::microseconds(2)); spin.again();) {
      // Relaxed: only a hint for seize().
      if (word_.load(std::memory_order_relaxed) == unlocked && seize()) return;
    }
    // Acquire: pairs with the release in unlock().
    while (word_.exchange(contended, std::memory_order_acquire) != unlocked) futex_wait(word_, contended);
  }

  Futex word_{unlocked};
};

/// Holds a Mutex for a scope.
class FILCH_LOCKING(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex& mutex) FILCH_LOCKING(acquire_capability(mutex)) : mutex_(mutex) { mutex_.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  [[gnu::always_inline]] ~Lock() FILCH_LOCKING(release_capability()) { mutex_.unlock(); }

 private:
  Mutex& mutex_;
};

}  // namespace filch::detail
