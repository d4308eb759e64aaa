// The kernels for string keys in natural order. The library sorts small entries that stand for the elements,
// which spares it most visits to the characters; the elements then move straight to their places.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/buffer.hpp>
#include <filch/detail/sort/driver.hpp>
#include <filch/detail/sort/elements.hpp>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace filch::detail::sorting {

struct TextEntry {
  std::uint64_t digest;  // a few characters of the key, as a number that sorts as they do
  std::ptrdiff_t position;
};

class TextKernels : public SortKernels {
 public:
  virtual std::string_view key(std::ptrdiff_t position) = 0;
  virtual bool try_allocate(std::ptrdiff_t size) = 0;
  /// Moves to each place of `slice` in the buffer the element that the entry there stands for.
  virtual void gather(Slice slice, const TextEntry* entries) noexcept = 0;
  virtual void put_back(Slice slice) noexcept = 0;

 protected:
  ~TextKernels() = default;
};

/// Returns false, having moved nothing, if the range is too short to gain or memory is lacking.
bool text_sort(TextKernels& kernels, std::ptrdiff_t size, bool descending, bool stable, SortControl& control);

/// A projection's result whose characters outlive the call.
template <class Key>
concept BorrowedText =
    std::same_as<std::remove_cvref_t<Key>, std::string_view> ||
    (std::same_as<std::remove_cvref_t<Key>, std::string> && std::is_lvalue_reference_v<Key>);

template <class It, class Less>
using KeyOf = std::indirect_result_t<typename Less::Projection&, It>;

template <class It, class Less, class T = std::iter_value_t<It>>
concept TextSortable = std::same_as<std::iter_reference_t<It>, T&> && BorrowedText<KeyOf<It, Less>> &&
                       NaturalOrder<typename Less::Comparator, std::remove_cvref_t<KeyOf<It, Less>>> &&
                       std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T>;

template <class It, class Less>
class TextSorter final : public RangeKernels<TextKernels, It, Less> {
  using Base = RangeKernels<TextKernels, It, Less>;
  using Base::first_;

 public:
  using Base::Base;

  bool run(std::ptrdiff_t size, bool stable) {
    constexpr bool descending = Descending<typename Less::Comparator, std::remove_cvref_t<KeyOf<It, Less>>>;
    return text_sort(*this, size, descending, stable, this->control_);
  }

  std::string_view key(std::ptrdiff_t position) override {
    return std::invoke(this->less_.proj, first_[position]);
  }

  bool try_allocate(std::ptrdiff_t size) override { return buffer_.try_allocate(size); }

  void gather(Slice slice, const TextEntry* entries) noexcept override {
    constexpr std::ptrdiff_t ahead = 16;
    for (std::ptrdiff_t i = slice.first; i < slice.last; ++i) {
      if (i + ahead < slice.last) __builtin_prefetch(std::addressof(first_[entries[i + ahead].position]));
      std::construct_at(buffer_.get() + i, std::move(first_[entries[i].position]));
    }
  }

  void put_back(Slice slice) noexcept override {
    for (std::ptrdiff_t i = slice.first; i < slice.last; ++i) {
      first_[i] = std::move(buffer_.get()[i]);
      std::destroy_at(buffer_.get() + i);
    }
  }

 private:
  SortBuffer<std::iter_value_t<It>> buffer_;
};

}  // namespace filch::detail::sorting
