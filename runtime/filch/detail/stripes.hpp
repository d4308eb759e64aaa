// What many threads write is split into stripes, each on cache lines of its own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace filch::detail {

inline constexpr std::size_t stripe_count = 16;

/// A small number that differs between threads; 0 until the thread first needs a stripe.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local std::uint32_t thread_ordinal;
[[gnu::cold]] void number_thread() noexcept;

template <class T>
class Stripes {
  struct alignas(128) Padded : T {};

 public:
  /// The calling thread's, which others may share.
  T& own() noexcept {
    if (thread_ordinal == 0) [[unlikely]] {
      number_thread();
    }
    return stripes_[thread_ordinal % stripe_count];
  }

  [[nodiscard]] auto begin() noexcept { return stripes_.begin(); }
  [[nodiscard]] auto end() noexcept { return stripes_.end(); }
  [[nodiscard]] auto begin() const noexcept { return stripes_.begin(); }
  [[nodiscard]] auto end() const noexcept { return stripes_.end(); }

 private:
  std::array<Padded, stripe_count> stripes_{};
};

}  // namespace filch::detail
