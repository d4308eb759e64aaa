#pragma once

#include <bit>
#include <cstdint>
#include <filch/detail/grouping.hpp>
#include <utility>
#include <vector>

namespace filch::detail {

/// A stretch of the leaves of one fixed binary tree, held as the values of the largest subtrees within it.
/// A subtree has 2^k leaves and starts at a multiple of that, so it is the same however the stretches fall.
template <class T>
class TreeSum {
 public:
  /// An empty stretch at leaf `begin`, of `leaves` in all.
  TreeSum(std::uint64_t begin, std::uint64_t leaves) : begin_(begin), end_(begin) {
    subtrees_.reserve(2 * static_cast<std::size_t>(std::bit_width(leaves)));
  }

  /// Adds the next subtree, which has `size` leaves.
  template <class Op>
  [[gnu::always_inline]] void add(T value, std::uint64_t size, const Op& op) {
    std::uint64_t start = end_;
    end_ += size;
    for (; (start & size) != 0 && start - size >= begin_; start -= size, size *= 2) absorb_last(value, op);
    subtrees_.push_back({std::move(value)});
  }

  /// Adds the next leaves, up to before the one numbered `end`, whose values `leaf(number)` gives.
  template <class Leaf, class Op>
  [[gnu::always_inline]] void add_leaves(std::uint64_t end, const Leaf& leaf, const Op& op) {
    while (end_ < end) {
      if constexpr (std::is_arithmetic_v<T>) {
        const std::uint64_t size = largest_subtree(end - end_ < batch ? end : end_ + batch);
        add(subtree_of_numbers(size, leaf, op), size, op);
      } else {
        add(leaf(end_), 1, op);
      }
    }
  }

  /// Adds the stretch that follows.
  template <class Op>
  void append(TreeSum&& next, const Op& op) {
    for (Subtree& subtree : next.subtrees_) add(std::move(subtree.value), largest_subtree(next.end_), op);
  }

  /// The value of the root, once the stretch has every leaf.
  template <class Op>
  T total(const Op& op) && {
    T value = std::move(subtrees_.back().value);
    subtrees_.pop_back();
    while (!subtrees_.empty()) absorb_last(value, op);
    return value;
  }

 private:
  static constexpr std::uint64_t batch = 64;

  /// The leaves in the largest subtree that starts at `end_` and stops at `limit` or before.
  [[nodiscard]] std::uint64_t largest_subtree(std::uint64_t limit) const noexcept {
    const std::uint64_t sizes = end_ | std::bit_floor(limit - end_);
    return sizes & -sizes;
  }

  /// In a loop. GCC would vectorise floating point across its steps, and spend more on shuffles than it
  /// saves.
  [[gnu::always_inline]] static void stay_scalar() noexcept {
    if constexpr (std::is_floating_point_v<T>) asm volatile("");
  }

  /// Level by level, which has no branch that depends on the leaf's number.
  template <class Leaf, class Op>
  [[gnu::always_inline]] T subtree_of_numbers(std::uint64_t size, const Leaf& leaf, const Op& op) const {
    T values[batch];
    values[1] = T();  // GCC cannot tell that a single leaf never reads it.
    const std::uint64_t first = end_;
    std::uint64_t i = 0;
    do {
      values[i] = leaf(first + i);
      stay_scalar();
    } while (++i < size);
    for (; size >= 4; size /= 4) {
      for (i = 0; i < size / 4; ++i) {
        const T* four = values + 4 * i;
        values[i] =
            combined<T>(op, combined<T>(op, T(four[0]), T(four[1])), combined<T>(op, T(four[2]), T(four[3])));
        stay_scalar();
      }
    }
    return size == 1 ? values[0] : combined<T>(op, T(values[0]), T(values[1]));
  }

  struct Subtree {
    T value;
  };

  template <class Op>
  [[gnu::always_inline]] void absorb_last(T& value, const Op& op) {
    value = combined<T>(op, std::move(subtrees_.back().value), std::move(value));
    subtrees_.pop_back();
  }

  std::uint64_t begin_;
  std::uint64_t end_;
  std::vector<Subtree> subtrees_;
};

}  // namespace filch::detail
