#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace filch::detail {

/// Consecutive integers as a random-access range.
template <class I>
struct Indices {
  class Iterator {
   public:
    using value_type = I;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::random_access_iterator_tag;

    Iterator() = default;
    constexpr explicit Iterator(I value) noexcept : value_(value) {}

    constexpr I operator*() const noexcept { return value_; }
    constexpr I operator[](difference_type steps) const noexcept { return *(*this + steps); }
    constexpr Iterator& operator++() noexcept { return ++value_, *this; }
    constexpr Iterator& operator--() noexcept { return --value_, *this; }
    constexpr Iterator operator++(int) noexcept { return Iterator(value_++); }
    constexpr Iterator operator--(int) noexcept { return Iterator(value_--); }
    constexpr Iterator& operator+=(difference_type steps) noexcept { return *this = *this + steps; }
    constexpr Iterator& operator-=(difference_type steps) noexcept { return *this += -steps; }
    constexpr Iterator operator+(difference_type steps) const noexcept {
      return Iterator(static_cast<I>(bits() + static_cast<std::uint64_t>(steps)));
    }
    constexpr Iterator operator-(difference_type steps) const noexcept { return *this + -steps; }
    constexpr difference_type operator-(Iterator other) const noexcept {
      return static_cast<difference_type>(bits() - other.bits());
    }
    friend constexpr Iterator operator+(difference_type steps, Iterator from) noexcept {
      return from + steps;
    }
    auto operator<=>(const Iterator&) const = default;

   private:
    [[nodiscard]] constexpr std::uint64_t bits() const noexcept { return static_cast<std::uint64_t>(value_); }

    I value_{};
  };

  [[nodiscard]] constexpr Iterator begin() const noexcept { return Iterator(first); }
  [[nodiscard]] constexpr Iterator end() const noexcept { return Iterator(last); }

  I first;
  I last;
};

}  // namespace filch::detail
