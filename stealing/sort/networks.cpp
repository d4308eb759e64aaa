// Sorting networks, worked out by the compiler.
#include <array>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/elements.hpp>
#include <span>

namespace filch::detail::sorting {
namespace {

struct Network {
  std::array<Exchange, 63> steps{};
  std::size_t length = 0;

  constexpr void add(std::size_t low, std::size_t high) {
    steps.at(length++) = {static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(high)};
  }
};

/// Batcher's odd-even merge sort.
constexpr Network merging(std::size_t size) {
  Network network;
  for (std::size_t run = 1; run < size; run *= 2) {
    for (std::size_t gap = run; gap > 0; gap /= 2) {
      for (std::size_t low = 0; low + gap < size; ++low) {
        const bool same_merge = low / (2 * run) == (low + gap) / (2 * run);
        const bool odd_group = (low & gap) != 0;
        if (same_merge && odd_group == (gap != run)) network.add(low, low + gap);
      }
    }
  }
  return network;
}

/// Odd-even transposition: stable, because only neighbours change places.
constexpr Network transposing(std::size_t size) {
  Network network;
  for (std::size_t round = 0; round < size; ++round) {
    for (std::size_t low = round % 2; low + 1 < size; low += 2) network.add(low, low + 1);
  }
  return network;
}

template <std::size_t MaxSize, Network (*Make)(std::size_t)>
std::span<const Exchange> look_up(std::ptrdiff_t size) {
  static constexpr auto table = [] {
    std::array<Network, MaxSize + 1> networks;
    for (std::size_t i = 0; i <= MaxSize; ++i) networks[i] = Make(i);
    return networks;
  }();
  const Network& network = table[static_cast<std::size_t>(size)];
  return {network.steps.data(), network.length};
}

}  // namespace

std::span<const Exchange> sorting_network(std::ptrdiff_t size) { return look_up<max_network, merging>(size); }

std::span<const Exchange> stable_sorting_network(std::ptrdiff_t size) {
  return look_up<max_stable_network, transposing>(size);
}

}  // namespace filch::detail::sorting
