#include <algorithm>
#include <latch>
#include <set>

#include "support/algorithms.hpp"

namespace per_thread_test {

TEST_CASE("PerThread has one value for each thread, which nested calls share") {
  test::on_each_pool([] {
    filch::PerThread owners{[] { return std::this_thread::get_id(); }};
    filch::PerThread<long> counts;
    test::StealForcer forcer;
    filch::parallel_for(0U, 100U, [&](std::size_t i) {
      forcer.visit(i);
      filch::parallel_for(0, 100,
                          [&](int) { counts.get() += owners.get() == std::this_thread::get_id() ? 1 : 0; });
    });
    CHECK(counts.combine(std::plus{}) == 100 * 100);
    CHECK(std::set(owners.begin(), owners.end()).size() == owners.size());
  });
}

TEST_CASE("a PerThread value keeps its address as other threads arrive") {
  constexpr int count = 40;
  filch::PerThread<std::atomic<int>> values;
  std::latch all_have_one(count);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&] {
        const auto* first = &values.get();
        all_have_one.arrive_and_wait();
        if (&values.get() == first) ++values.get();
      });
    }
  }
  CHECK(std::ranges::count_if(values, [](const auto& value) { return value == 1; }) == count);
}

TEST_CASE("a PerThread value outlives its thread, and no later thread gets it") {
  filch::PerThread<int> values{100};
  for (int i = 0; i < 20; ++i) std::thread([&] { ++values.get(); }).join();
  CHECK(values.size() == 20);
  CHECK(values.combine(std::plus{}) == 20 * 101);
}

TEST_CASE("PerThread starts afresh after clear, and after its maker has thrown") {
  bool may_make = true;
  filch::PerThread<std::string> names{[&] { return may_make ? "new" : throw std::runtime_error("no"); }};
  names.get() = "used";
  names.clear();
  CHECK(names.combine(std::plus{}) == "new");
  may_make = false;
  CHECK(test::message_of([&] { names.get(); }) == "no");
  CHECK(names.empty());
  may_make = true;
  CHECK(names.get() == "new");
}

}  // namespace per_thread_test
