#pragma once

#include <filch/detail/ranges.hpp>
#include <filch/detail/usage.hpp>
#include <filch/parallel/for.hpp>
#include <vector>

namespace filch {
namespace detail {

/// Iterators to evenly spaced elements of a forward range, from which threads can walk it.
template <class Iterator>
struct Milestones {
  static constexpr std::size_t most = 4096;

  template <class End>
  Milestones(Iterator next, End end, const LoopOptions& options) {
    if (options.grain != 0) spacing = static_cast<std::uint64_t>(options.grain.checked("grain", 0));
    iterators.reserve(128);
    while (next != end) {
      if (options.stop.stop_requested()) throw Cancelled();
      if (iterators.size() == most) thin_out();
      iterators.push_back(next);
      for (const std::uint64_t stop = length + spacing; length != stop && next != end; ++length) ++next;
    }
  }

  void thin_out() {
    for (std::size_t i = 1; i < most / 2; ++i) iterators[i] = iterators[2 * i];
    iterators.resize(most / 2);
    spacing *= 2;
  }

  std::vector<Iterator> iterators;
  std::uint64_t spacing = 1;
  std::uint64_t length = 0;
};

}  // namespace detail

/// Calls `f(element)` for each element of `range`, in parallel. A range without random access is first walked
/// once by the caller.
template <detail::ForwardRange R, class F>
  requires std::invocable<const F&, detail::ElementOf<R>>
void parallel_for_each(R&& range, const F& f, const LoopOptions& options = {}) {
  if constexpr (detail::RandomAccessRange<R>) {
    const auto visit = [first = std::ranges::begin(range), body = detail::Held<F>{f}](std::uint64_t i) {
      body.f(detail::at(first, i));
    };
    parallel_for(0U, detail::length_of(range), visit, options);
  } else {
    const detail::Milestones marks(std::ranges::begin(range), std::ranges::end(range), options);
    const auto walk = [&](std::size_t mark) {
      auto element = marks.iterators[mark];
      std::uint64_t left = marks.length - mark * marks.spacing;
      if (left > marks.spacing) left = marks.spacing;
      // No step past the last: a filter would look at an element that another thread is changing.
      for (f(*element); --left != 0; f(*element)) ++element;
    };
    parallel_for(0U, marks.iterators.size(), walk, {.stop = options.stop});
  }
}

FILCH_USAGE(parallel_for_each, "takes (range, f(element)); f cannot be mutable");

}  // namespace filch
