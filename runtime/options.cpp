#include <filch/options.hpp>

#include <stdexcept>

namespace filch {

void detail::refuse_option(std::string_view option, std::string_view value, std::string_view rule) {
  throw std::invalid_argument(
      std::string("filch: ").append(option).append(" = ").append(value).append(": ").append(rule));
}

std::int64_t Count::checked(const char* option, std::int64_t low, std::int64_t high) const {
  if (value_ < low)
    detail::refuse_option(option, std::to_string(value_), "must be at least " + std::to_string(low));
  if (value_ > high)
    detail::refuse_option(option, std::to_string(value_), "must be at most " + std::to_string(high));
  return value_;
}

void Duration::refuse_nan(const char* what) { detail::refuse_option(what, "NaN", "must be a number"); }

}  // namespace filch
