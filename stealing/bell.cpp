#include "bell.hpp"

#include <array>
#include <filch/detail/scope.hpp>

namespace filch::detail {

Bell& Bell::of(const void* awaited) noexcept {
  constexpr unsigned bits = 10;
  static constinit std::array<Bell, 1U << bits> bells;
  return bells[reinterpret_cast<std::uintptr_t>(awaited) * 0x9E37'79B9'7F4A'7C15U >> (64 - bits)];
}

void Scope::ring(const void* scope) noexcept { Bell::of(scope).ring(); }

}  // namespace filch::detail
