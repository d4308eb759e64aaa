#pragma once

#include <filch/detail/mutex.hpp>

namespace filch::detail {

/// Holds a Mutex that threads take again and again. The loser of a collision stays away for a while, so that
/// the winner gets a run of turns with the data in its own cache.
class FILCH_LOCKING(scoped_lockable) PoliteLock {
 public:
  explicit PoliteLock(Mutex& mutex) FILCH_LOCKING(acquire_capability(mutex)) : mutex_(mutex) {
    if (!mutex_.try_lock()) [[unlikely]] {
      back_off_and_lock(mutex_);
    }
  }
  PoliteLock(const PoliteLock&) = delete;
  PoliteLock& operator=(const PoliteLock&) = delete;
  [[gnu::always_inline]] ~PoliteLock() FILCH_LOCKING(release_capability()) { mutex_.unlock(); }

 private:
  [[gnu::noinline]] static void back_off_and_lock(Mutex& mutex) FILCH_LOCKING(acquire_capability(mutex)) {
    using std::chrono::microseconds;
    for (microseconds pause(2); pause <= microseconds(16); pause *= 2) {
      for (Spin spin(pause); spin.again();) {
      }
      if (mutex.try_lock()) return;
    }
    mutex.lock();
  }

  Mutex& mutex_;
};

}  // namespace filch::detail
