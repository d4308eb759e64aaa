#include <filch/detail/tiling.hpp>

#include <algorithm>
#include <filch/detail/grouping.hpp>
#include <stdexcept>

namespace filch::detail {
namespace {

/// A body that walks down columns keeps a cache line for each, and these fit the first cache.
constexpr std::uint64_t widest_merged = 128;

/// False if the product does not fit.
bool multiply(Axes<std::uint64_t> axes, std::uint64_t& product) {
  return !__builtin_mul_overflow(axes.pages, axes.rows, &product) &&
         !__builtin_mul_overflow(product, axes.cols, &product);
}

/// Tiles as large as a reduction's leaves, and four times as wide as high, since rows are contiguous.
Axes<std::uint64_t> choose_sides(Axes<std::uint64_t> extents) {
  std::uint64_t volume = 0;
  if (!multiply(extents, volume)) volume = UINT64_MAX;
  Axes<std::uint64_t> sides{1, 1, 1};
  for (std::uint64_t left = Leaves::of_tree(volume, 0).size(); left > 1; left /= 2) {
    const std::uint64_t pages = sides.pages < extents.pages ? sides.pages : UINT64_MAX;
    const std::uint64_t rows = sides.rows < extents.rows ? sides.rows : UINT64_MAX;
    const std::uint64_t cols = sides.cols < extents.cols ? sides.cols / 4 : UINT64_MAX;
    (cols < std::min(rows, pages) ? sides.cols : rows <= pages ? sides.rows : sides.pages) *= 2;
  }
  return sides;
}

/// The elements of `count` tiles from the one numbered `first`, along one axis.
Chunk elements_of(std::uint64_t first, std::uint64_t count, std::uint64_t side, std::uint64_t extent) {
  const std::uint64_t last = (first + count - 1) * side;
  return {first * side, last + std::min(side, extent - last)};
}

}  // namespace

Tiling::Tiling(Axes<std::uint64_t> extents, Count grain) : extents_(extents), may_merge_(grain == 0) {
  const auto side = static_cast<std::uint64_t>(grain.checked("grain", 0));
  sides_ = {side, side, side};
  if (extents.pages == 0 || extents.rows == 0 || extents.cols == 0) return;
  if (side == 0) sides_ = choose_sides(extents);
  tiles_ = {(extents.pages - 1) / sides_.pages + 1, (extents.rows - 1) / sides_.rows + 1,
            (extents.cols - 1) / sides_.cols + 1};
  if (!multiply(tiles_, count_)) throw std::length_error("filch: the range has too many tiles to count");
}

Axes<Chunk> Tiling::take(Chunk& tiles) const noexcept {
  const std::uint64_t band = tiles.begin / tiles_.cols;
  const Axes<std::uint64_t> first{band / tiles_.rows, band % tiles_.rows, tiles.begin % tiles_.cols};
  Axes<std::uint64_t> taken{1, 1, 1};
  if (may_merge_) {
    const std::uint64_t left = tiles.end - tiles.begin;
    const std::uint64_t most_cols =
        sides_.rows == 1 ? left : std::max<std::uint64_t>(widest_merged / sides_.cols, 1);
    taken.cols = std::min({left, tiles_.cols - first.cols, most_cols});
    if (taken.cols == tiles_.cols) {
      taken.rows = std::min(left / tiles_.cols, tiles_.rows - first.rows);
      if (taken.rows == tiles_.rows) taken.pages = left / (tiles_.cols * tiles_.rows);
    }
  }
  tiles.begin += taken.pages * taken.rows * taken.cols;
  return {elements_of(first.pages, taken.pages, sides_.pages, extents_.pages),
          elements_of(first.rows, taken.rows, sides_.rows, extents_.rows),
          elements_of(first.cols, taken.cols, sides_.cols, extents_.cols)};
}

}  // namespace filch::detail
