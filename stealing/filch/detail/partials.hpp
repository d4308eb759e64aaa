// Joins the results of a loop's pieces, in order, on the threads that made them.
#pragma once

#include <cstdint>
#include <filch/detail/loop.hpp>
#include <filch/detail/mutex.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace filch::detail {

/// Where the results of stretches of a loop wait for their neighbours.
class Partials {
 public:
  struct Entry {
    Chunk stretch;
    void* result;
  };

  explicit Partials(void (*destroy)(void*)) noexcept : destroy_(destroy) {}
  Partials(const Partials&) = delete;
  Partials& operator=(const Partials&) = delete;
  ~Partials() {
    for (const Entry& entry : entries_) destroy_(entry.result);
  }

  /// Takes out a neighbour of `entry` if there is one. If not, it keeps `entry` and returns a null result.
  Entry meet(Entry entry);

 private:
  void (*const destroy_)(void*);
  Mutex mutex_;
  std::vector<Entry> entries_ FILCH_GUARDED_BY(mutex_);  // In order, and never adjacent.
};

/// Joins `sum`, the result of `stretch`, with its neighbours' until one is missing. Sets `whole` if none is.
template <class Sum, class Append>
[[gnu::noinline]] void join_partials(Partials& partials, Chunk stretch, std::uint64_t count, Sum& sum,
                                     std::optional<Sum>& whole, const Append& append) {
  struct Owner {
    ~Owner() { delete sum; }
    Sum* sum;
  };
  Owner own{new Sum(std::move(sum))};
  while (stretch.end - stretch.begin != count) {
    const Partials::Entry entry = partials.meet({stretch, own.sum});
    if (entry.result == nullptr) {
      own.sum = nullptr;
      return;
    }
    Owner other{static_cast<Sum*>(entry.result)};
    if (entry.stretch.begin == stretch.end) {
      stretch.end = entry.stretch.end;
    } else {
      stretch.begin = entry.stretch.begin;
      std::swap(own.sum, other.sum);
    }
    append(*own.sum, std::move(*other.sum));
  }
  whole.emplace(std::move(*own.sum));
}

/// A loop over `count` numbers, at least one, in which each piece makes a Sum with `start(first_number)`, and
/// calls `add(sum, chunk)` for its chunks. Neighbours are joined by `append(left, std::move(right))`.
template <class Sum, class Start, class Add, class Append>
Sum sum_pieces(std::uint64_t count, const std::stop_token& stop, CallCost cost, const Start& start,
               const Add& add, const Append& append) {
  std::optional<Sum> whole;
  Partials partials([](void* sum) { delete static_cast<Sum*>(sum); });
  for_each_piece(count, {.stop = stop}, cost, [&](Piece& piece) {
    Chunk stretch = piece.next();
    if (!stretch) return;
    Sum sum = start(stretch.begin);
    for (Chunk chunk = stretch; chunk; chunk = piece.next()) {
      add(sum, chunk);
      stretch.end = chunk.end;
    }
    if (stretch.end - stretch.begin == count) {
      whole.emplace(std::move(sum));
    } else {
      join_partials(partials, stretch, count, sum, whole, append);
    }
  });
  return std::move(*whole);
}

}  // namespace filch::detail
