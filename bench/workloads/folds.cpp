// Sums and prefix sums, from those that scheduling dominates to those that memory does.
#include <cstdint>
#include <string>
#include <vector>

#include "adapters/fold.hpp"

namespace bench::folds {

constexpr std::size_t longest = 10'000'000;

// Small whole numbers, which doubles add exactly in any grouping.
template <class T>
std::span<const T> input(std::size_t size) {
  static const std::vector<T> values = [] {
    std::vector<T> made(longest);
    for (std::size_t i = 0; i < longest; ++i) made[i] = static_cast<T>(i % 13);
    return made;
  }();
  return {values.data(), size};
}

template <class T>
auto reducing(std::size_t size) {
  return [=](auto runtime, Trial& trial) {
    const std::span<const T> values = input<T>(size);
    T sum{};
    trial.time([&] { sum = opaque(sum_of(runtime, values, std::identity{})); });
    trial.check(sum == sum_of(Serial{}, values, std::identity{}));
  };
}

template <class T>
auto scanning(std::size_t size) {
  return [=](auto runtime, Trial& trial) {
    const std::span<const T> values = input<T>(size);
    std::vector<T> sums(size);
    trial.time([&] { scan(runtime, values, sums.data(), std::plus<T>{}); });
    std::adjacent_difference(sums.begin(), sums.end(), sums.begin());
    trial.check(std::ranges::equal(sums, values));
  };
}

template <class T>
void add_rows(const std::string& type) {
  for (const auto& [size, label] :
       {std::pair<std::size_t, std::string>{1000, "1,000"}, {5000, "5,000"}, {longest, "10M"}}) {
    const auto row = [&](const std::string& algorithm, bool extra = false) {
      return Row{.name = algorithm + "/" + label + " " + type,
                 .must = {size == longest ? 1.0 : 2.0, Tbb::name},
                 .goal = size == longest ? Target{} : Target{4, Tbb::name},
                 .min_seconds = 0.02,
                 .extra = extra};
    };
    add<Filch, Tbb, OpenMp, Serial>(row("reduce"), reducing<T>(size));
    add<FilchBlocks, Tbb, OpenMp, Serial>(row("reduce by block", true), reducing<T>(size));
    add<Filch, Tbb, StdPar, Serial>(row("scan"), scanning<T>(size));
  }
}

const Family rows{[] {
  add_rows<double>("double");
  add_rows<std::int64_t>("int64");
}};

}  // namespace bench::folds
