#pragma once

#include <cstddef>
#include <cstdint>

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

/// The same for the first few lines of an object.
inline void prefetch_for_write(const void* object, std::size_t size) noexcept {
  constexpr std::uintptr_t line = 64, most = 4 * line;
  const auto begin = reinterpret_cast<std::uintptr_t>(object);
  for (std::uintptr_t at = begin - begin % line; at < begin + (size < most ? size : most); at += line)
    prefetch_for_write(reinterpret_cast<const void*>(at));
}

}  // namespace filch::detail
