#pragma once

#include <bit>
#include <filch/detail/grouping.hpp>
#include <filch/detail/ranges.hpp>
#include <filch/detail/relay.hpp>
#include <filch/detail/unroll.hpp>
#include <filch/detail/usage.hpp>
#include <filch/parallel/for.hpp>

namespace filch {
namespace detail {

/// Notes the predicate's answers as bits, without a branch, and copies once it knows where to.
template <class In, class Out, class Pred>
class CopyIf final : public Relay {
 public:
  CopyIf(In in, Out out, const Pred& pred, Leaves leaves)
      : in_(in),
        out_(out),
        pred_(pred),
        leaves_(leaves),
        words_per_leaf_(leaves.count() == 0 ? 0 : (leaves.end(0) + 63) / 64),
        // Left unset, since clearing it would be a serial pass.
        offsets_(new std::uint64_t[leaves.count() * (words_per_leaf_ + 1) + 1]),
        answers_(offsets_ + leaves.count() + 1) {
    offsets_[0] = 0;
  }
  CopyIf(const CopyIf&) = delete;
  CopyIf& operator=(const CopyIf&) = delete;
  ~CopyIf() { delete[] offsets_; }

  [[nodiscard]] std::uint64_t copied() const noexcept { return offsets_[leaves_.count()]; }

  void complete(Chunk leaves) override {
    prepare(leaves);
    carry(leaves);
    finish(leaves);
  }

  void prepare(Chunk leaves) override {
    const In in = in_;
    Local<Pred> pred = pred_;
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) {
      std::uint64_t* word = answers_ + leaf * words_per_leaf_;
      std::uint64_t matches = 0;
      for (std::uint64_t i = leaves_.begin(leaf), end = leaves_.end(leaf); i < end; i += 64) {
        const std::uint64_t width = end - i < 64 ? end - i : 64;
        std::uint64_t bits = 0;
        FILCH_UNROLL(4)
        for (std::uint64_t bit = 0; bit < width; ++bit) {
          const std::uint64_t answer = pred(at(in, i + bit)) ? 1 : 0;
          bits |= answer << bit;
          matches += answer;
        }
        *word++ = bits;
      }
      offsets_[leaf + 1] = matches;
    }
  }

  void carry(Chunk leaves) override {
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) offsets_[leaf + 1] += offsets_[leaf];
  }

  void finish(Chunk leaves) override {
    const In in = in_;
    const Out out = out_;
    std::uint64_t next = offsets_[leaves.begin];
    for (std::uint64_t leaf = leaves.begin; leaf != leaves.end; ++leaf) {
      const std::uint64_t* word = answers_ + leaf * words_per_leaf_;
      for (std::uint64_t i = leaves_.begin(leaf), end = leaves_.end(leaf); i < end; i += 64) {
        for (std::uint64_t bits = *word++; bits != 0; bits &= bits - 1)
          store(out, next++, at(in, i + static_cast<std::uint64_t>(std::countr_zero(bits))));
      }
    }
  }

 private:
  const In in_;
  const Out out_;
  const Pred& pred_;
  const Leaves leaves_;
  const std::uint64_t words_per_leaf_;
  std::uint64_t* const offsets_;  // Between `prepare` and `carry`, the matches in the leaf before.
  std::uint64_t* const answers_;
};

}  // namespace detail

/// Copies the elements of `range` for which `pred` is true to `out`, in order, and returns the end of the
/// output, which must not overlap the range. It calls `pred` once an element, and needs a bit of memory for
/// each.
template <detail::RandomAccessRange R, class Out, class Pred>
  requires std::predicate<const Pred&, detail::ElementOf<R>>
Out parallel_copy_if(R&& range, Out out, const Pred& pred, const LoopOptions& options = {}) {
  if constexpr (detail::check_output<Out>()) {
    const auto leaves = detail::Leaves::of_chain(detail::length_of(range), options.grain);
    detail::CopyIf<detail::IteratorOf<R>, Out, Pred> copy(std::ranges::begin(range), out, pred, leaves);
    copy.run(leaves.count(), options.stop);
    out = detail::advanced(out, copy.copied());
  }
  return out;
}

FILCH_USAGE(parallel_copy_if, "takes (random-access range, out, bool pred(element)); pred cannot be mutable");

}  // namespace filch
