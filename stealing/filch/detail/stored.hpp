// How a closure or a result of any size is kept in a cell.
#pragma once

#include <concepts>
#include <cstddef>
#include <filch/detail/worker.hpp>
#include <type_traits>
#include <utility>

namespace filch::detail {

/// The calling thread's own cache, if it works for a pool.
struct WorkerBlocks {
  static void* obtain(std::size_t size) {
    return current_worker != nullptr ? current_worker->blocks().obtain(size) : SharedBlocks::obtain(size);
  }
  static void recycle(void* block, std::size_t size) noexcept {
    current_worker != nullptr ? current_worker->blocks().recycle(block, size)
                              : SharedBlocks::recycle(block, size);
  }
};

/// Holds a T that does not fit a cell.
template <class T>
class Box {
 public:
  template <class U>
    requires(!std::same_as<std::remove_cvref_t<U>, Box>)
  explicit Box(U&& value) : block_(new Block(std::forward<U>(value))) {}
  Box(Box&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  ~Box() { delete block_; }
  T& operator*() const noexcept { return block_->value; }

 private:
  struct Block final : InBlock<Block, WorkerBlocks> {
    template <class U>
    explicit Block(U&& source) : value(std::forward<U>(source)) {}
    T value;
  };

  Block* block_;
};

/// How a T is kept in a cell.
template <class T>
using Stored = std::conditional_t<Cell::fits<T>, T, Box<T>>;

/// What to move into a cell for the argument `f` of type `F&&`. A copy is made before the cell is chosen,
/// because a copy constructor may itself fork.
template <class F>
[[gnu::always_inline]] inline decltype(auto) storable(std::remove_reference_t<F>& f) {
  if constexpr (std::is_same_v<F, Stored<std::decay_t<F>>>) {
    return std::move(f);
  } else {
    return Stored<std::decay_t<F>>(std::forward<F>(f));
  }
}

template <class T>
T& contents(Stored<T>& stored) noexcept {
  if constexpr (Cell::fits<T>) {
    return stored;
  } else {
    return *stored;
  }
}

template <class T>
void drop_from(Cell& cell) noexcept {
  cell.as<Stored<T>>().~Stored<T>();
}

}  // namespace filch::detail
