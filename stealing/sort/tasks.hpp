// How the sorts fork. Unlike join(), these skip nothing and throw nothing: a task that holds elements in the
// buffer has to run to bring them back.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <filch/detail/sort/driver.hpp>
#include <filch/join.hpp>
#include <utility>

namespace filch::detail::sorting {

/// Calls `task(0)` and `task(1)`, perhaps in parallel, and records what they or the fork throw.
template <class Task>
void run_both(SortControl& control, const Task& task) noexcept {
  std::array<bool, 2> started{};
  const auto start = [&](std::size_t half) noexcept {
    if (std::exchange(started[half], true)) return;
    try {
      task(half);
    } catch (...) {
      control.fail();
    }
  };
  try {
    filch::join([&] { start(0); }, [&] { start(1); });
  } catch (...) {
    control.fail();
    start(0);
    start(1);
  }
}

/// Calls `task(i)` for each i of [first, last), which is not empty, in parallel.
template <class Task>
void run_each(SortControl& control, std::size_t first, std::size_t last, const Task& task) {
  if (last - first == 1) return task(first);
  const std::array edges{first, (first + last) / 2, last};
  run_both(control, [&](std::size_t half) { run_each(control, edges[half], edges[half + 1], task); });
}

/// A slice cut into nearly equal blocks, by default few enough to keep something about each on the stack.
class Blocks {
 public:
  static constexpr std::size_t max_count = 1024;

  Blocks(Slice whole, std::ptrdiff_t least_size, std::ptrdiff_t most = max_count)
      : whole_(whole), count_(std::clamp<std::ptrdiff_t>(whole.size() / least_size, 1, most)) {}

  [[nodiscard]] std::size_t count() const { return static_cast<std::size_t>(count_); }
  Slice operator[](std::size_t block) const { return {edge(block), edge(block + 1)}; }

  /// Calls `task(block)` for each block's number, in parallel.
  template <class Task>
  void for_each(SortControl& control, const Task& task) const {
    run_each(control, 0, count(), task);
  }

 private:
  [[nodiscard]] std::ptrdiff_t edge(std::size_t block) const {
    return whole_.first + whole_.size() * static_cast<std::ptrdiff_t>(block) / count_;
  }

  Slice whole_;
  std::ptrdiff_t count_;
};

/// A binary search that stays in `slice` even if `holds` is not monotone, which the standard's do not
/// promise.
template <class Predicate>
std::ptrdiff_t first_where(Slice slice, const Predicate& holds) {
  while (slice.size() > 0) {
    const std::ptrdiff_t middle = slice.first + slice.size() / 2;
    slice = holds(middle) ? Slice{slice.first, middle} : Slice{middle + 1, slice.last};
  }
  return slice.first;
}

}  // namespace filch::detail::sorting
