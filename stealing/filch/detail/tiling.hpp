#pragma once

#include <cstdint>
#include <filch/detail/loop.hpp>
#include <filch/parallel/blocked.hpp>

namespace filch::detail {

template <class T>
struct Axes {
  T pages;
  T rows;
  T cols;
};

/// A box cut into equal tiles, numbered page by page and row by row, so that a loop can count them.
class Tiling {
 public:
  /// Throws std::length_error if there would be 2^64 tiles or more.
  Tiling(Axes<std::uint64_t> extents, Count grain);

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }

  /// Takes the first of `tiles` and, unless there is a grain, as many more as make one box with it.
  Axes<Chunk> take(Chunk& tiles) const noexcept;

 private:
  Axes<std::uint64_t> extents_;
  Axes<std::uint64_t> sides_;
  Axes<std::uint64_t> tiles_{};
  std::uint64_t count_ = 0;
  bool may_merge_;
};

template <class Row, class Col>
Axes<std::uint64_t> extents_of(const Blocked2D<Row, Col>& space) {
  return {1, space.rows().size(), space.cols().size()};
}

template <class Page, class Row, class Col>
Axes<std::uint64_t> extents_of(const Blocked3D<Page, Row, Col>& space) {
  return {space.pages().size(), space.rows().size(), space.cols().size()};
}

template <class Row, class Col>
Blocked2D<Row, Col> part_of(const Blocked2D<Row, Col>& space, const Axes<Chunk>& box) {
  return {space.rows().slice(box.rows.begin, box.rows.end), space.cols().slice(box.cols.begin, box.cols.end)};
}

template <class Page, class Row, class Col>
Blocked3D<Page, Row, Col> part_of(const Blocked3D<Page, Row, Col>& space, const Axes<Chunk>& box) {
  const Blocked2D plane = part_of(Blocked2D{space.rows(), space.cols()}, box);
  return {space.pages().slice(box.pages.begin, box.pages.end), plane.rows(), plane.cols()};
}

/// A Blocked2D or a Blocked3D.
template <class Space>
concept Tileable = requires(const Space& space) { detail::extents_of(space); };

}  // namespace filch::detail
