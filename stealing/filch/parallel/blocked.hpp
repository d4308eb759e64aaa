#pragma once

#include <concepts>
#include <cstdint>
#include <filch/count.hpp>
#include <filch/detail/indices.hpp>
#include <type_traits>

namespace filch {

/// An integer type that can count a loop.
template <class T>
concept Index = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(std::uint64_t);

/// The integers from `first` to before `last`; none if `last` is not above `first`.
template <Index I>
class Blocked {
 public:
  /// Throws std::invalid_argument for a negative bound if I is unsigned.
  template <Index First, Index Last>
  constexpr Blocked(First first, Last last) : first_(bound("first", first)), last_(bound("last", last)) {
    if (last_ < first_) last_ = first_;
  }
  Blocked(I, I, Count) = delete;  // A grain goes last in the call: parallel_for(blocked, f, {.grain = n}).

  [[nodiscard]] constexpr I begin() const noexcept { return first_; }
  [[nodiscard]] constexpr I end() const noexcept { return last_; }
  [[nodiscard]] constexpr std::size_t size() const noexcept {
    return static_cast<std::uint64_t>(last_) - static_cast<std::uint64_t>(first_);
  }
  [[nodiscard]] constexpr bool empty() const noexcept { return first_ == last_; }

  /// The integers as a range: `for (auto i : block.indices())`.
  [[nodiscard]] constexpr detail::Indices<I> indices() const noexcept { return {first_, last_}; }

  /// The part from `from` to before `to`, both counted from `begin()`.
  [[nodiscard]] constexpr Blocked slice(std::uint64_t from, std::uint64_t to) const noexcept {
    Blocked part = *this;
    part.first_ = static_cast<I>(static_cast<std::uint64_t>(first_) + from);
    part.last_ = static_cast<I>(static_cast<std::uint64_t>(first_) + to);
    return part;
  }

 private:
  template <class T>
  static constexpr I bound(const char* name, T value) {
    if constexpr (std::is_unsigned_v<I> && std::is_signed_v<T>) {
      if (value < 0) Count(value).checked(name, 0);
    }
    return static_cast<I>(value);
  }

  I first_;
  I last_;
};

template <Index First, Index Last>
Blocked(First, Last) -> Blocked<std::common_type_t<First, Last>>;

/// A rectangle of indices.
template <Index Row, Index Col = Row>
class Blocked2D {
 public:
  constexpr Blocked2D(Blocked<Row> rows, Blocked<Col> cols) noexcept : rows_(rows), cols_(cols) {}

  [[nodiscard]] constexpr Blocked<Row> rows() const noexcept { return rows_; }
  [[nodiscard]] constexpr Blocked<Col> cols() const noexcept { return cols_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return rows_.empty() || cols_.empty(); }

 private:
  Blocked<Row> rows_;
  Blocked<Col> cols_;
};

/// A box of indices.
template <Index Page, Index Row = Page, Index Col = Row>
class Blocked3D {
 public:
  constexpr Blocked3D(Blocked<Page> pages, Blocked<Row> rows, Blocked<Col> cols) noexcept
      : pages_(pages), rows_(rows), cols_(cols) {}

  [[nodiscard]] constexpr Blocked<Page> pages() const noexcept { return pages_; }
  [[nodiscard]] constexpr Blocked<Row> rows() const noexcept { return rows_; }
  [[nodiscard]] constexpr Blocked<Col> cols() const noexcept { return cols_; }
  [[nodiscard]] constexpr bool empty() const noexcept {
    return pages_.empty() || rows_.empty() || cols_.empty();
  }

 private:
  Blocked<Page> pages_;
  Blocked<Row> rows_;
  Blocked<Col> cols_;
};

}  // namespace filch
