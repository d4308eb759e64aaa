// Unbalanced Tree Search (Olivier et al., 2006): count a tree whose shape is known only by hashing it.
#include <arpa/inet.h>
#include <nettle/sha1.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

#include "adapters/fork_join.hpp"

namespace bench::uts {

using Node = std::array<std::uint8_t, SHA1_DIGEST_SIZE>;

Node hash(std::span<const std::uint8_t> prefix, std::uint32_t number) {
  const std::uint32_t big_endian = htonl(number);
  sha1_ctx context;
  sha1_init(&context);
  sha1_update(&context, prefix.size(), prefix.data());
  sha1_update(&context, sizeof big_endian, reinterpret_cast<const std::uint8_t*>(&big_endian));
  Node node;
  sha1_digest(&context, node.size(), node.data());
  return node;
}

double uniform(const Node& node) {
  std::uint32_t big_endian = 0;
  std::memcpy(&big_endian, &node[node.size() - sizeof big_endian], sizeof big_endian);
  return (ntohl(big_endian) & 0x7fff'ffffU) / 0x1p31;
}

// Geometric: wide and shallow.
struct T1 {
  static constexpr std::uint32_t seed = 19;
  static constexpr std::int64_t nodes = 4'130'071;
  static std::uint32_t children(const Node& node, int depth) {
    if (depth == 10) return 0;
    return static_cast<std::uint32_t>(std::min(std::log(1 - uniform(node)) / std::log(0.8), 100.0));
  }
};

// Binomial: 1,572 deep, with nearly all of the work under a few of the root's children.
struct T3 {
  static constexpr std::uint32_t seed = 42;
  static constexpr std::int64_t nodes = 4'112'897;
  static std::uint32_t children(const Node& node, int depth) {
    if (depth == 0) return 2000;
    return uniform(node) < 0.124875 ? 8 : 0;
  }
};

template <class Runtime, class Tree>
std::int64_t count(const Node& node, int depth) {
  const std::uint32_t children = Tree::children(node, depth);
  if (children == 0) return 1;
  std::atomic<std::int64_t> total{1};
  Group<Runtime> group;
  for (std::uint32_t child = 0; child < children; ++child) {
    group.run([&node, &total, child, depth] { total += count<Runtime, Tree>(hash(node, child), depth + 1); });
  }
  group.wait();
  return total;
}

template <class Tree>
void add_tree(const char* name) {
  add<Filch, Tbb, Taskflow, Serial>(
      {.name = name, .must = {1, Tbb::name}, .goal = {1.95, Serial::name}},
      []<class Runtime>(Runtime, Trial& trial) {
        const Node root = hash(std::array<std::uint8_t, 16>{}, Tree::seed);
        trial.time([&] { trial.check(count<Runtime, Tree>(root, 0) == Tree::nodes); });
      });
}

const Family rows{[] {
  add_tree<T1>("uts/T1");
  add_tree<T3>("uts/T3");
}};

}  // namespace bench::uts
