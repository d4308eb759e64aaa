#pragma once

#include <string>
#include <string_view>

namespace filch::detail {

enum class Syntax : bool { json, prometheus };

/// `text` as a string literal. Each byte that is not part of valid UTF-8 becomes U+FFFD.
std::string as_literal(std::string_view text, Syntax syntax = Syntax::json);

/// The shortest digits that give `value` back, whatever the locale.
std::string decimal(double value);

}  // namespace filch::detail
