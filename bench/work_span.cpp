// Usage: work_span
// Prints work / span for each algorithm on 10 million elements: the most cores that it can keep busy.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filch/parallel.hpp>
#include <filch/profile.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

using Numbers = std::vector<std::uint64_t>;

/// An interrupt on the longest chain only ever lowers a figure, so the best run counts.
void report(const std::string& name, const Numbers& input, const std::function<void(Numbers&)>& algorithm) {
  double best = 0;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(4);
  while (std::chrono::steady_clock::now() < end) {
    Numbers numbers = input;
    best = std::max(best, filch::profile([&] { algorithm(numbers); }).parallelism());
  }
  std::printf("| %s | %.0f |\n", name.c_str(), best);
}

std::uint64_t mix(std::uint64_t x) { return x * 0x9E37'79B9'7F4A'7C15U + 1; }

void report_loops(const Numbers& input) {
  Numbers out(input.size());
  report("for", input,
         [](Numbers& v) { filch::parallel_for(0, v.size(), [&](std::size_t i) { v[i] = mix(v[i]); }); });
  report("for_each", input,
         [](Numbers& v) { filch::parallel_for_each(v, [](std::uint64_t& x) { x = mix(x); }); });
  report("transform", input, [&](Numbers& v) { filch::parallel_transform(v, out.begin(), mix); });
  report("reduce", input,
         [](Numbers& v) { v[0] = filch::parallel_reduce(v, std::uint64_t{0}, std::plus{}); });
  report("scan", input, [&](Numbers& v) { filch::parallel_inclusive_scan(v, out.begin(), std::plus{}); });
  report("copy_if", input, [&](Numbers& v) {
    filch::parallel_copy_if(v, out.begin(), [](std::uint64_t x) { return x % 2 == 0; });
  });
  report("find_if", input, [](Numbers& v) {
    static_cast<void>(filch::parallel_find_if(v, [](std::uint64_t x) { return x == 0; }));
  });
}

void report_sorts(const std::string& keys, const Numbers& input) {
  const auto less = [](std::uint64_t a, std::uint64_t b) { return a < b; };
  report("sort, " + keys, input, [](Numbers& v) { filch::parallel_sort(v); });
  report("sort by comparator, " + keys, input, [&](Numbers& v) { filch::parallel_sort(v, less); });
  report("stable sort by comparator, " + keys, input,
         [&](Numbers& v) { filch::parallel_stable_sort(v, less); });
}

}  // namespace

int main() {
  Numbers numbers(10'000'000);
  std::ranges::generate(numbers, std::mt19937_64(numbers.size()));
  std::puts("| Algorithm | Work / span |\n|---|--:|");
  report_loops(numbers);
  report_sorts("random", numbers);
  for (std::uint64_t& number : numbers) number %= 16;
  report_sorts("16 keys", numbers);
  std::iota(numbers.begin(), numbers.end(), 0);
  report_sorts("sorted", numbers);
  for (std::size_t i = 0; i < numbers.size(); i += 100) numbers[i] = mix(i) % numbers.size();
  report_sorts("nearly sorted", numbers);
}
