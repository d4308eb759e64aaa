#pragma once

#include <concepts>
#include <filch/detail/loop.hpp>
#include <filch/detail/tiling.hpp>
#include <filch/detail/usage.hpp>
#include <filch/errors.hpp>
#include <filch/parallel/blocked.hpp>
#include <filch/parallel/options.hpp>

namespace filch {
namespace detail {

/// How a chunk holds a loop's body. A local copy of a small one cannot be aliased, so the loop can be
/// vectorised.
template <class F>
using Local = std::conditional_t<std::is_trivially_copy_constructible_v<F> &&
                                     std::is_trivially_destructible_v<F> && sizeof(std::decay_t<F>) <= 128,
                                 const F, const F&>;

/// The same as a capture.
template <class F>
struct Held {
  Local<F> f;
};

// These are out of line, so that the user's loop has all of the registers.

template <class F, class I>
[[gnu::noinline]] void call_for_each(const F& f, Blocked<I> block) {
  Local<F> body = f;
  for (I i = block.begin(); i < block.end(); ++i) body(I{i});
}

template <class F, class Block>
[[gnu::noinline]] void call_for(const F& f, Block block) {
  Local<F> body = f;
  body(std::move(block));
}

}  // namespace detail

/// Calls `f(i)` for each integer from `first` to before `last`, in parallel.
template <Index First, Index Last, class F>
  requires std::invocable<const F&, std::common_type_t<First, Last>>
void parallel_for(First first, Last last, const F& f, const LoopOptions& options = {}) {
  const Blocked range(first, last);
  detail::for_each_piece(range.size(), options, detail::CallCost::none, [&](detail::Piece& piece) {
    while (const detail::Chunk chunk = piece.next())
      detail::call_for_each(f, range.slice(chunk.begin, chunk.end));
  });
}

/// Explains a common mistake.
template <Index First, Index Last, class F, class I = std::common_type_t<First, Last>>
  requires(!std::invocable<const F&, I> && std::invocable<F&, I>)
void parallel_for(First, Last, const F&, const LoopOptions& = {}) {
  static_assert(std::invocable<const F&, I>,
                "filch::parallel_for: threads share the body, so it cannot be mutable; see filch::PerThread");
}

/// Calls `f(block)` for blocks that together cover `range`, in parallel. With a grain, each block but the
/// last has exactly that size.
template <Index I, class F>
  requires std::invocable<const F&, Blocked<I>>
void parallel_for(Blocked<I> range, const F& f, const LoopOptions& options = {}) {
  const auto grain = static_cast<std::uint64_t>(options.grain);
  const auto cost = grain == 0 ? detail::CallCost::unknown : detail::CallCost::none;
  detail::for_each_piece(range.size(), options, cost, [&](detail::Piece& piece) {
    while (detail::Chunk chunk = piece.next()) {
      while (chunk) {
        const std::uint64_t end =
            grain != 0 && chunk.end - chunk.begin > grain ? chunk.begin + grain : chunk.end;
        detail::call_for(f, range.slice(std::exchange(chunk.begin, end), end));
      }
    }
  });
}

/// Calls `f(tile)` for tiles that together cover a Blocked2D or Blocked3D, in parallel. With a grain, each
/// side of a tile has that length, except at the far edges.
template <detail::Tileable Space, class F>
  requires std::invocable<const F&, Space>
void parallel_for(const Space& space, const F& f, const LoopOptions& options = {}) {
  const detail::Tiling tiling(detail::extents_of(space), options.grain);
  const auto cost = options.grain == 0 ? detail::CallCost::unknown : detail::CallCost::none;
  detail::for_each_piece(tiling.count(), {.stop = options.stop}, cost, [&](detail::Piece& piece) {
    while (detail::Chunk chunk = piece.next()) {
      while (chunk) detail::call_for(f, detail::part_of(space, tiling.take(chunk)));
    }
  });
}

FILCH_USAGE(parallel_for, "takes (integer, integer, f(i)) or (Blocked, f(block)); f cannot be mutable");

}  // namespace filch
