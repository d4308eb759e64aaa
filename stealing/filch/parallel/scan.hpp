// Prefix sums. `op` must be associative and need not be commutative. Results have the same bits on every run
// and for every thread count, at the price of two to three calls of `op` an element.
#pragma once

#include <concepts>
#include <filch/detail/grouping.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/relay.hpp>
#include <filch/detail/running_sums.hpp>
#include <filch/detail/unroll.hpp>
#include <filch/detail/usage.hpp>
#include <filch/parallel/for.hpp>
#include <functional>
#include <optional>
#include <vector>

namespace filch {
namespace detail {

/// With a cheap operator, a scan of up to this many is over before a second thread could help.
inline constexpr std::uint64_t longest_brief_scan = 32'768;

/// An output is op(its leaf's prefix, the sum within its leaf), whether or not that takes two passes.
template <class T, bool is_inclusive, class In, class Out, class Op>
class Scan final : public Relay {
 public:
  Scan(In in, Out out, const Op& op, Leaves leaves, std::optional<T> init)
      : in_(in), out_(out), op_(op), leaves_(leaves), prefixes_(leaves.count() + 1) {
    prefixes_[0] = std::move(init);
  }

  void complete(Chunk leaves) override {
    if (!prefixes_[leaves.begin]) prefixes_[++leaves.begin] = write_local_sums(0);
    T prefix = *prefixes_[leaves.begin];
    if (!leaves) return;
    if constexpr (ExactSum<T, Op>) {
      prefix = write_running_sums<is_inclusive>(
          in_, out_, {leaves_.begin(leaves.begin), leaves_.end(leaves.end - 1)}, prefix);
    } else {
      for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) {
        T sum = write_sums(leaf, prefix);
        prefix = combined<T>(op_, std::move(prefix), std::move(sum));
      }
    }
    prefixes_[leaves.end] = std::move(prefix);
  }

  void prepare(Chunk leaves) override {
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) {
      if constexpr (ExactSum<T, Op>) {
        const auto input = [in = in_](std::uint64_t i) { return static_cast<T>(at(in, i)); };
        prefixes_[leaf + 1] = fold(T{}, leaves_.begin(leaf), leaves_.end(leaf), input, op_);
      } else if constexpr (output_holds_sums) {
        prefixes_[leaf + 1] = write_local_sums(leaf);
      } else {
        prefixes_[leaf + 1] = walk(leaf, nullptr, [](std::uint64_t, const T&) {});
      }
    }
  }

  void carry(Chunk leaves) override {
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf)
      prefixes_[leaf + 1] = combined<T>(op_, T(*prefixes_[leaf]), std::move(*prefixes_[leaf + 1]));
  }

  void finish(Chunk leaves) override {
    const Out out = out_;
    Local<Op> op = op_;
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) {
      Local<T> prefix = *prefixes_[leaf];
      if constexpr (ExactSum<T, Op>) {
        write_running_sums<is_inclusive>(in_, out, {leaves_.begin(leaf), leaves_.end(leaf)}, prefix);
      } else if constexpr (output_holds_sums) {
        std::uint64_t i = leaves_.begin(leaf);
        if constexpr (!is_inclusive) at(out, i++) = prefix;
        for (const std::uint64_t end = leaves_.end(leaf); i < end; ++i)
          at(out, i) = combined<T>(op, T(prefix), std::move(at(out, i)));
      } else {
        write_sums(leaf, prefix);
      }
    }
  }

 private:
  /// If not, the second pass reads the input again.
  static constexpr bool output_holds_sums = std::same_as<std::iter_reference_t<Out>, T&>;

  /// Calls `emit(i, sum)` with the sum within the leaf that belongs to output i, after reading input i.
  /// Returns the sum of the whole leaf. `prefix` is what `emit` adds, for the stretch that bypasses it.
  template <class Emit>
  [[gnu::always_inline]] T walk(std::uint64_t leaf, [[maybe_unused]] const T* prefix,
                                const Emit& emit) const {
    const In in = in_;
    Local<Op> op = op_;
    std::uint64_t i = leaves_.begin(leaf);
    T sum = static_cast<T>(at(in, i));
    if constexpr (is_inclusive) emit(i, sum);
    const std::uint64_t end = leaves_.end(leaf);
    ++i;
    // Four at a step quarters the chain of additions that wait for each other.
    if constexpr (std::floating_point<T> && Addition<Op, T> && ArraysOfLanes<T, In, Out>) {
      const std::uint64_t fours = (end - i) / 4;
      sum = write_sums_by_fours<is_inclusive>(std::to_address(in) + i, std::to_address(out_) + i, fours, sum,
                                              prefix);
      i += 4 * fours;
    } else if constexpr (std::floating_point<T>) {
      const auto add = [&](T left, T right) { return combined<T>(op, std::move(left), std::move(right)); };
      const auto input = [&](std::uint64_t offset) { return static_cast<T>(at(in, i + offset)); };
      for (; i + 3 < end; i += 4) {
        const T two = add(input(0), input(1));
        const T sums[] = {sum, add(sum, input(0)), add(sum, two), add(sum, add(two, input(2))),
                          add(sum, add(two, add(input(2), input(3))))};
        for (std::uint64_t offset = 0; offset < 4; ++offset)
          emit(i + offset, sums[offset + (is_inclusive ? 1 : 0)]);
        sum = sums[4];
      }
    }
    FILCH_UNROLL(4)
    for (; i < end; ++i) {
      if constexpr (is_inclusive) {
        sum = combined<T>(op, std::move(sum), at(in, i));
        emit(i, sum);
      } else {
        T next = combined<T>(op, T(sum), at(in, i));
        emit(i, sum);
        sum = std::move(next);
      }
    }
    return sum;
  }

  T write_local_sums(std::uint64_t leaf) const {
    return walk(leaf, nullptr, [out = out_](std::uint64_t i, const T& sum) { store(out, i, sum); });
  }

  [[gnu::always_inline]] T write_sums(std::uint64_t leaf, const T& prefix) const {
    T total = walk(leaf, std::addressof(prefix),
                   [&prefix, out = out_, op = Held<Op>{op_}](std::uint64_t i, const T& sum) {
                     store(out, i, combined<T>(op.f, T(prefix), T(sum)));
                   });
    if constexpr (!is_inclusive) store(out_, leaves_.begin(leaf), prefix);
    return total;
  }

  const In in_;
  const Out out_;
  const Op& op_;
  const Leaves leaves_;
  std::vector<std::optional<T>> prefixes_;  // Between `prepare` and `carry`, the sum of the leaf before.
};

template <class T, bool is_inclusive, class R, class Out, class Op>
Out scan(R& range, Out out, std::optional<T> init, const Op& op, const LoopOptions& options) {
  static_assert(
      !Truncates<ElementOf<R>, T>,
      "filch::parallel_exclusive_scan: an integer `init` would drop the values' fractions; write 0.0");
  if constexpr (check_output<Out>()) {
    const std::uint64_t count = length_of(range);
    constexpr bool is_plain = SmallValue<T> && std::contiguous_iterator<IteratorOf<R>>;
    if constexpr (is_plain && ExactSum<T, Op> && std::contiguous_iterator<Out> && std::integral<ValueOf<R>>) {
      if (count <= longest_brief_scan && options.grain == 0 && !options.stop.stop_requested()) {
        write_running_sums<is_inclusive>(std::ranges::begin(range), out, {0, count}, init.value_or(T{}));
        return advanced(out, count);
      }
    }
    // A few leaves could not make up for the extra calls of `op` that all but the first cost.
    const bool is_short = count <= 256 && options.grain == 0;
    const Leaves leaves = Leaves::of_chain(count, is_short ? Count(256) : options.grain);
    const bool may_be_brief = is_plain && count <= longest_brief_scan;
    Scan<T, is_inclusive, IteratorOf<R>, Out, Op>(std::ranges::begin(range), out, op, leaves, std::move(init))
        .run(leaves.count(), options.stop, may_be_brief);
    out = advanced(out, count);
  }
  return out;
}

}  // namespace detail

/// Writes, for each element of `range`, the sum up to and including it, in the elements' type. Returns the
/// end of the output. `out` may be the range's own beginning.
template <detail::RandomAccessRange R, class Out, Combiner<detail::ValueOf<R>> Op>
  requires std::copyable<detail::ValueOf<R>>
Out parallel_inclusive_scan(R&& range, Out out, const Op& op, const LoopOptions& options = {}) {
  return detail::scan<detail::ValueOf<R>, true>(range, out, std::nullopt, op, options);
}

/// The same for the sum of `init` and the elements before each one, in the type of `init`.
template <detail::RandomAccessRange R, class Out, std::copyable T, Combiner<T> Op>
  requires std::constructible_from<T, detail::ElementOf<R>>
Out parallel_exclusive_scan(R&& range, Out out, T init, const Op& op, const LoopOptions& options = {}) {
  return detail::scan<T, false>(range, out, std::optional<T>(std::in_place, std::move(init)), op, options);
}

FILCH_USAGE(parallel_inclusive_scan, "takes (random-access range, out, T op(T, T)); op cannot be mutable");
FILCH_USAGE(parallel_exclusive_scan,
            "takes (random-access range, out, init, T op(T, T)); op cannot be mutable");

}  // namespace filch
