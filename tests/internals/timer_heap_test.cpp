#include <doctest/doctest.h>

#include <map>
#include <random>

#include "support/allocations.hpp"
#include "timer_heap.hpp"

namespace {

using IntHeap = filch::detail::TimerHeap<int>;

void push_entry(IntHeap& heap, std::int64_t due, std::uint64_t ticket) {
  heap.reserve();
  heap.push({{std::chrono::nanoseconds(due), ticket}, static_cast<int>(ticket)});
}

}  // namespace

TEST_CASE("the timer heap agrees with a sorted reference") {
  for (const std::int64_t spread : {std::int64_t{0}, std::int64_t{20}, std::int64_t{1'000'000}}) {
    std::mt19937_64 random(static_cast<std::uint64_t>(spread));
    IntHeap heap;
    std::map<std::pair<std::int64_t, std::uint64_t>, int> sorted;
    bool agrees = true;
    bool has_lined_up = false;
    // It grows over several chunks, and then shrinks to nothing.
    for (std::uint64_t step = 0; agrees && (step < 6000 || !sorted.empty()); ++step) {
      const std::uint64_t choice = random() % 10;
      if (sorted.empty() || choice < (step < 6000 ? 7U : 2U)) {
        const std::int64_t offset = std::uniform_int_distribution<std::int64_t>(0, spread)(random);
        const std::int64_t due = choice == 0 ? INT64_MAX - offset : offset;
        const std::uint64_t ticket = (random() % 1000) * 100'000 + step;
        push_entry(heap, due, ticket);
        sorted[{due, ticket}] = static_cast<int>(ticket);
      } else if (choice % 2 == 0 || heap.tree_size() == 0) {
        heap.pop();
        sorted.erase(sorted.begin());
      } else {
        const std::size_t index = random() % heap.tree_size();
        agrees = sorted.erase({heap[index].turn.due.count(), heap[index].turn.ticket}) == 1;
        heap.erase(index);
      }
      if (step % 1500 == 0) heap.line_up(std::chrono::nanoseconds(spread / 2));
      has_lined_up = has_lined_up || heap.tree_size() < heap.size();
      agrees = agrees && heap.size() == sorted.size() &&
               (heap.empty() || heap.top().value == sorted.begin()->second);
    }
    CHECK(agrees);
    CHECK(has_lined_up);
  }
}

TEST_CASE("the timer heap has room for what was just popped, and gives its memory back") {
  IntHeap heap;
  const std::int64_t bytes_before = test::live_bytes();
  for (std::uint64_t i = 0; i < 20'000; ++i) push_entry(heap, 0, i);
  heap.line_up({});
  const std::int64_t allocations = test::allocations();
  while (!heap.empty()) {
    heap.pop();
    heap.reserve();
    heap.unreserve();
  }
  CHECK(test::allocations() == allocations);
  heap.shed_line();
  CHECK(test::live_bytes() - bytes_before < 32'000);
}
