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
      // Whole subtrees of numbers are made in registers.
      if constexpr (std::is_arithmetic_v<T>) {
        for (std::uint64_t first = end_; first % batch == 0 && end - first >= batch; first += batch) {
          T values[batch];
          for (std::uint64_t i = 0; i < batch; ++i) values[i] = leaf(first + i);
          add(root_of<batch>(values, op), batch, op);
        }
        if (end_ == end) return;
      }
      add(leaf(end_), 1, op);
    }
  }

  /// Adds the stretch that follows.
  template <class Op>
  void append(TreeSum&& next, const Op& op) {
    for (Subtree& subtree : next.subtrees_) {
      const std::uint64_t aligned = end_ & -end_;
      const std::uint64_t fitting = std::bit_floor(next.end_ - end_);
      add(std::move(subtree.value), aligned < fitting ? aligned : fitting, op);
    }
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
  static constexpr std::uint64_t batch = 8;

  template <std::uint64_t Size, class Op>
  [[gnu::always_inline]] static T root_of(const T* values, const Op& op) {
    if constexpr (Size == 1) {
      return *values;
    } else {
      return combined<T>(op, root_of<Size / 2>(values, op), root_of<Size / 2>(values + Size / 2, op));
    }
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
