#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace filch {

/// A count of any integer type. It keeps its sign, so that a pool can refuse -1 by name.
class Count {
 public:
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  constexpr Count(T value) : value_(std::cmp_less(+value, most) ? static_cast<std::int64_t>(value) : most) {}
  Count(std::floating_point auto) = delete;  // A count is an integer.

  /// A default, which the pool may adjust to fit the other options.
  static constexpr Count by_default(std::int64_t value) {
    Count count(value);
    count.is_default_ = true;
    return count;
  }

  constexpr operator std::int64_t() const { return value_; }
  [[nodiscard]] constexpr bool is_default() const { return is_default_; }

  /// The value. Outside [low, high], throws std::invalid_argument that names `option` and the value.
  std::int64_t checked(const char* option, std::int64_t low, std::int64_t high = most) const;

 private:
  static constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::int64_t value_;
  bool is_default_ = false;
};

}  // namespace filch
