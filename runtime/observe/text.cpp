#include "text.hpp"

#include <array>
#include <bit>
#include <charconv>

namespace filch::detail {
namespace {

/// The length of the UTF-8 character that `text` starts with, or 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (std::countl_one(byte) != 1) return 0;
    code = code << 6U | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x1'0000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least[length] && code <= 0x10'FFFF && !is_surrogate ? length : 0;
}

}  // namespace

std::string as_literal(std::string_view text, Syntax syntax) {
  constexpr std::string_view replacement = "\xEF\xBF\xBD";
  std::string literal = "\"";
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length == 0 ? 1 : length)) {
    length = character_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (first == '"' || first == '\\') {
      literal += {'\\', text[0]};
    } else if (first == '\n') {
      literal += "\\n";
    } else if (first < ' ' && syntax == Syntax::json) {
      literal += {'\\', 'u', '0', '0', "01"[first / 16], "0123456789abcdef"[first % 16]};
    } else {
      // Prometheus has no escape for the other control characters.
      literal += length == 0 || first < ' ' ? replacement : text.substr(0, length);
    }
  }
  return literal + '"';
}

std::string decimal(double value) {
  std::array<char, 400> digits;
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed).ptr};
}

}  // namespace filch::detail
