#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace filch {

/// Any std::chrono duration, rounded up to nanoseconds and saturated: `hours::max()` means never.
class Duration {
 public:
  constexpr Duration() = default;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Duration(Number) = delete;  // Write a std::chrono duration, such as 100ms or std::chrono::seconds(n).

  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> duration) {
    using Scale = std::ratio_divide<Period, std::nano>;
    if constexpr (std::is_integral_v<Rep> && Scale::den == 1) {
      if (__builtin_mul_overflow(duration.count(), Scale::num, &ticks_) || ticks_ == not_a_number) {
        ticks_ = duration.count() > 0 ? longest : -longest;
      }
    } else {
      // A double is scaled as a double, so that 0.1s is not a nanosecond more than 100ms.
      using Real =
          std::conditional_t<std::is_floating_point_v<Rep>, std::common_type_t<Rep, double>, long double>;
      ticks_ = round_up(static_cast<Real>(duration.count()) * Real{Scale::num} / Real{Scale::den});
    }
  }

  /// The value. For NaN, throws std::invalid_argument that names `what`.
  [[nodiscard]] constexpr std::chrono::nanoseconds get(const char* what = "a duration") const {
    if (ticks_ == not_a_number) refuse_nan(what);
    return std::chrono::nanoseconds(ticks_);
  }
  constexpr operator std::chrono::nanoseconds() const { return get(); }

  friend constexpr auto operator<=>(const Duration&, const Duration&) = default;

 private:
  static constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();
  static constexpr std::int64_t not_a_number = std::numeric_limits<std::int64_t>::min();

  static constexpr std::int64_t round_up(long double ticks) {
    if (__builtin_isnan(ticks)) return not_a_number;
    if (ticks >= static_cast<long double>(longest)) return longest;
    if (ticks <= -static_cast<long double>(longest)) return -longest;
    const auto whole = static_cast<std::int64_t>(ticks);
    return static_cast<long double>(whole) < ticks ? whole + 1 : whole;
  }
  [[noreturn]] static void refuse_nan(const char* what);

  std::int64_t ticks_ = 0;
};

namespace detail {

using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline never = Deadline::max();

/// `from + delay`, saturated; a negative delay is zero.
constexpr Deadline later(Deadline from, std::chrono::nanoseconds delay) {
  if (delay.count() <= 0) return from;
  return from >= never - delay ? never : from + delay;
}

inline Deadline deadline_after(Duration timeout) {
  return later(std::chrono::steady_clock::now(), timeout.get("timeout"));
}

inline bool has_passed(Deadline deadline) {
  return deadline != never && std::chrono::steady_clock::now() >= deadline;
}

/// How long it is until `time` on its own clock, without overflow.
template <class Clock, class Unit>
Duration time_until(std::chrono::time_point<Clock, Unit> time) {
  using Wide = std::chrono::duration<long double, std::nano>;
  return Wide(time.time_since_epoch()) - Wide(Clock::now().time_since_epoch());
}

}  // namespace detail
}  // namespace filch
