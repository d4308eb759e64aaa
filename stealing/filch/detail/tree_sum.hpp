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
