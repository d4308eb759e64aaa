#pragma once

#include <cstdint>
#include <filch/detail/mutex.hpp>
#include <vector>

namespace filch::detail {

/// A number that no other thread has had or will have, or `no_thread_number` until the thread needs one.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local std::uint64_t thread_number;
inline constexpr std::uint64_t no_thread_number = UINT64_MAX;

/// A pointer for each thread. A thread finds its own without a lock or a write.
class ThreadTable {
 public:
  ThreadTable() = default;
  ThreadTable(const ThreadTable&) = delete;
  ThreadTable& operator=(const ThreadTable&) = delete;
  ~ThreadTable() { clear(); }

  /// The calling thread's pointer, or null.
  [[nodiscard]] void* find() const noexcept {
    // Acquire: pairs with the store in grow().
    const Index* index = index_.load(std::memory_order_acquire);
    if (index == nullptr) return nullptr;
    for (std::uint64_t place = thread_number;; ++place) {
      const Slot& slot = index->slots[place & index->mask];
      // Relaxed: a thread reads only a value that it wrote itself, or that came with the index.
      const std::uint64_t owner = slot.owner.load(std::memory_order_relaxed);
      if (owner == thread_number) [[likely]] {
        return slot.value;
      }
      if (owner == 0) return nullptr;
    }
  }

  /// Sets the calling thread's pointer, which it does not have yet.
  void add(void* value);

  // For when no thread is in `find` or `add`.
  [[nodiscard]] const std::vector<void*>& values() const noexcept { return values_; }
  void clear() noexcept;

 private:
  struct Slot {
    Atomic<std::uint64_t> owner{0};
    void* value = nullptr;
  };

  /// Open addressing, at most half full. One that is outgrown is kept for the threads still reading it.
  struct Index {
    void put(std::uint64_t owner, void* value) noexcept;

    std::uint64_t mask;
    std::vector<Slot> slots;
    Index* outgrown;
  };

  Index* grow(Index* full);

  Atomic<Index*> index_{nullptr};
  Mutex mutex_;
  std::vector<void*> values_;
};

}  // namespace filch::detail
