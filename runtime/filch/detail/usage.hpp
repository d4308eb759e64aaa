// FILCH_USAGE(name, text) declares a deleted overload of `name` that any viable one beats. A wrong call then
// gets `text` as its error, and a requires-expression still sees that the call is invalid.
#pragma once

#include <cstddef>

namespace filch::detail {

struct AnyArgument {
  AnyArgument() = default;
  template <class T>
  AnyArgument(const T& /*argument*/) {}
};

/// Text as a template argument, which a compiler prints with the function's name.
template <std::size_t size>
struct Usage {
  constexpr Usage(const char (&from)[size]) {
    for (std::size_t i = 0; i < size; ++i) text[i] = from[i];
  }
  char text[size]{};
};

}  // namespace filch::detail

// clang-format off
#if defined(__clang__) && defined(__cpp_deleted_function)
// With an ellipsis, Clang would go on to complain about each argument of class type.
#define FILCH_USAGE(name, text)                                                               \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") \
  void name(detail::AnyArgument, detail::AnyArgument = {}, detail::AnyArgument = {},          \
            detail::AnyArgument = {}, detail::AnyArgument = {}) = delete(text)                \
  _Pragma("clang diagnostic pop")
#else
#define FILCH_USAGE(name, text) template <detail::Usage usage = {text}> void name(...) = delete
#endif
// clang-format on
