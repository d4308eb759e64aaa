#pragma once

#include <cstdint>
#include <filch/detail/loop.hpp>

namespace filch::detail {

/// Makes a loop run from front to back: a thread trades each chunk for the lowest unclaimed one of that size.
class alignas(64) Front {
 public:
  explicit Front(std::uint64_t first = 0) noexcept : next_(first) {}

  Chunk trade(Chunk chunk) noexcept {
    const std::uint64_t size = chunk.end - chunk.begin;
    // Relaxed: it only divides numbers.
    const std::uint64_t begin = next_.fetch_add(size, std::memory_order_relaxed);
    return {begin, begin + size};
  }

 private:
  Atomic<std::uint64_t> next_;
};

}  // namespace filch::detail
