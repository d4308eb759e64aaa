// A first-in, first-out queue for many producers and consumers. docs/protocols/thread-pool.md has the
// argument.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <filch/detail/polite_lock.hpp>
#include <filch/detail/prefetch.hpp>

namespace filch::detail {

/// Items lie in a list of chunks, with one lock for each end. Consumers write no item.
template <class T, std::size_t ChunkSize = 256, std::size_t MostSpares = 32>
  requires std::is_trivially_copyable_v<T>
class Fifo {
 public:
  Fifo() : tail_{new Chunk}, head_{tail_} {}
  Fifo(const Fifo&) = delete;
  Fifo& operator=(const Fifo&) = delete;
  ~Fifo() {
    for (Chunk* chunk : {head_.chunk, spares_}) {
      while (chunk != nullptr) delete std::exchange(chunk, chunk->next);
    }
  }

  /// Throws std::bad_alloc.
  void push(const T& item) {
    const PoliteLock lock(tail_mutex_);
    if (tail_.index == ChunkSize) [[unlikely]] {
      tail_.chunk->next = obtain();
    }
    tail_.step() = item;
    if (tail_.index + lead < ChunkSize) prefetch_for_write(&tail_.chunk->items[tail_.index + lead]);
    // Publishes the item to pop(), and precedes the producer's look for sleepers.
    pushed_.store(++pushes_);
  }

  /// Takes the oldest item into `item`; false if there is none. It may show `foresee` one that follows soon.
  template <class Foresee = void (*)(const T&)>
  bool pop(T& item, Foresee foresee = [](const T&) {}) noexcept {
    if (is_empty()) return false;
    const PoliteLock lock(head_mutex_);
    // Relaxed, here and below: the lock orders the writers, and is_empty() needs no particular value.
    const std::int64_t popped = popped_.load(std::memory_order_relaxed);
    if (popped >= known_pushed_.load(std::memory_order_relaxed)) {
      const std::int64_t pushed = pushed_.load();
      if (popped == pushed) return false;
      known_pushed_.store(pushed, std::memory_order_relaxed);
    }
    Chunk* const before = head_.chunk;
    item = head_.step();
    popped_.store(popped + 1, std::memory_order_relaxed);
    // Not the lines that a producer is about to write.
    if (head_.index + lead < ChunkSize &&
        known_pushed_.load(std::memory_order_relaxed) - popped > std::int64_t{lead + 2}) {
      __builtin_prefetch(&head_.chunk->items[head_.index + lead]);
      foresee(head_.chunk->items[head_.index + lead / 3]);
    }
    if (head_.chunk != before) [[unlikely]] {
      recycle(before);
    }
    return true;
  }

  /// False if an item whose `push` is ordered before this call is still there.
  [[nodiscard]] bool is_empty() const noexcept {
    // Relaxed: old values can only send the caller to pop() in vain, or on to `pushed_`.
    const std::int64_t popped = popped_.load(std::memory_order_relaxed);
    return popped >= known_pushed_.load(std::memory_order_relaxed) && popped >= pushed_.load();
  }

  /// How many items have ever been pushed.
  [[nodiscard]] std::int64_t pushed() const noexcept { return pushed_.load(); }

  [[nodiscard]] std::int64_t size() const noexcept {
    const std::int64_t popped = popped_.load();
    return std::max<std::int64_t>(pushed_.load() - popped, 0);
  }

  /// Offers every item to `take`, under both locks, and closes the gaps where it returns true.
  template <class Take>
  void remove_if(Take take) noexcept {
    const Lock head_lock(head_mutex_);
    const Lock tail_lock(tail_mutex_);
    Cursor from = head_;
    tail_ = head_;
    std::int64_t popped = popped_.load();
    for (std::int64_t left = pushes_ - popped; left > 0; --left) {
      const T item = from.step();
      if (take(item)) {
        ++popped;
      } else {
        tail_.step() = item;
      }
    }
    popped_.store(popped);
    for (Chunk* chunk = std::exchange(tail_.chunk->next, nullptr); chunk != nullptr;) {
      recycle(std::exchange(chunk, chunk->next));
    }
  }

 private:
  /// Each end needs lines that the other end had last, so it asks for them this many items ahead.
  static constexpr std::size_t lead = 12;

  struct Chunk {
    std::array<T, ChunkSize> items;
    Chunk* next = nullptr;
  };

  struct Cursor {
    Chunk* chunk;
    std::size_t index = 0;

    T& step() noexcept {
      if (index == ChunkSize) *this = {chunk->next};
      return chunk->items[index++];
    }
  };

  [[gnu::noinline]] Chunk* obtain() {
    {
      const Lock lock(spare_mutex_);
      if (Chunk* chunk = spares_) {
        spares_ = std::exchange(chunk->next, nullptr);
        --spare_count_;
        return chunk;
      }
    }
    return new Chunk;
  }

  [[gnu::noinline]] void recycle(Chunk* chunk) noexcept {
    std::unique_ptr<Chunk> owned(chunk);
    const Lock lock(spare_mutex_);
    if (spare_count_ == MostSpares) return;
    chunk->next = std::exchange(spares_, owned.release());
    ++spare_count_;
  }

  alignas(128) Mutex tail_mutex_;
  Cursor tail_ FILCH_GUARDED_BY(tail_mutex_);
  std::int64_t pushes_ FILCH_GUARDED_BY(tail_mutex_) = 0;

  alignas(128) Atomic<std::int64_t> pushed_{0};  // A copy of `pushes_`, in the one line that consumers poll.

  alignas(128) Mutex head_mutex_;
  Cursor head_ FILCH_GUARDED_BY(head_mutex_);
  Atomic<std::int64_t> popped_{0};
  Atomic<std::int64_t> known_pushed_{0};  // Spares consumers a look at `pushed_` until they have caught up.

  alignas(128) Mutex spare_mutex_;
  Chunk* spares_ FILCH_GUARDED_BY(spare_mutex_) = nullptr;
  std::size_t spare_count_ FILCH_GUARDED_BY(spare_mutex_) = 0;
};

}  // namespace filch::detail
