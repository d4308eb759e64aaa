#include <filch/detail/stripes.hpp>

#include <atomic>

namespace filch::detail {

constinit thread_local std::uint32_t thread_ordinal = 0;

void number_thread() noexcept {
  static constinit std::atomic<std::uint32_t> threads{0};
  // Relaxed: only the number matters.
  thread_ordinal = threads.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace filch::detail
