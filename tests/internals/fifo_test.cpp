#include "fifo.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <random>

TEST_CASE("a Fifo behaves as a deque does, across chunks and removals") {
  std::mt19937 random(1);
  filch::detail::Fifo<int, 4, 2> fifo;
  std::deque<int> reference;
  for (int step = 0; step < 20'000; ++step) {
    const auto dice = random() % 100;
    if (dice < 55) {
      int item = step;
      fifo.push(item);
      reference.push_back(step);
    } else if (int item = 0; dice < 97) {
      REQUIRE(fifo.pop(item) == !reference.empty());
      if (reference.empty()) continue;
      REQUIRE(item == reference.front());
      reference.pop_front();
    } else {
      const auto goes = [modulus = 1 + step % 4](int value) { return value % modulus == 0; };
      fifo.remove_if(goes);
      std::erase_if(reference, goes);
    }
    REQUIRE(fifo.size() == std::ssize(reference));
    REQUIRE(fifo.is_empty() == reference.empty());
  }
}
