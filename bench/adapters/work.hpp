// Work of a chosen cost, and names for the rows that vary it.
#pragma once

#include <cstddef>
#include <string>

namespace bench {

/// The steps of a dear body: about a tenth of a microsecond.
inline constexpr int dear_steps = 100;

/// Scrambles an unsigned number in `steps` steps, each of which needs the one before.
template <class T>
T churn(T state, int steps) {
  for (int step = 0; step < steps; ++step) state = (state ^ state >> 15U) * 0x9e37'79b9U + 1;
  return state;
}

inline std::string size_label(std::size_t size) {
  if (size >= 1'000'000) return std::to_string(size / 1'000'000) + "M";
  return size >= 1000 ? std::to_string(size / 1000) + ",000" : std::to_string(size);
}

}  // namespace bench
