#pragma once

namespace filch::detail {

/// Starts fetching a cache line that another core may hold, so that several such misses overlap.
inline void prefetch_for_write(const void* line) noexcept {
#ifdef __x86_64__
  // The builtin fetches for reading unless the whole build targets a newer CPU.
  asm("prefetchw (%0)" : : "r"(line));
#else
  __builtin_prefetch(line, 1);
#endif
}

}  // namespace filch::detail
