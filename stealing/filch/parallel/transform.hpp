#pragma once

#include <filch/detail/ranges.hpp>
#include <filch/detail/usage.hpp>
#include <filch/parallel/for.hpp>

namespace filch {

/// Writes `f(element)` for each element of `range` to the same place after `out`, in parallel, and returns
/// the end of the output. `out` may be the range's own beginning.
template <detail::RandomAccessRange R, class Out, class F>
  requires(!std::is_void_v<std::invoke_result_t<const F&, detail::ElementOf<R>>>)
Out parallel_transform(R&& range, Out out, const F& f, const LoopOptions& options = {}) {
  if constexpr (detail::check_output<Out>()) {
    const std::uint64_t count = detail::length_of(range);
    const auto write = [first = std::ranges::begin(range), out, body = detail::Held<F>{f}](std::uint64_t i) {
      detail::store(out, i, body.f(detail::at(first, i)));
    };
    parallel_for(0U, count, write, options);
    out = detail::advanced(out, count);
  }
  return out;
}

FILCH_USAGE(parallel_transform,
            "takes (random-access range, out, f(element)); f returns a value and cannot be mutable");

}  // namespace filch
