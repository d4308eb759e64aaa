// Prints the Adler-32 checksum of a file of any size, in bounded memory: one stage reads blocks, many sum
// them at once, and the last joins their sums in order.
#include <cstdint>
#include <cstdio>
#include <filch/blocking.hpp>
#include <filch/parallel.hpp>
#include <iostream>
#include <optional>
#include <vector>

namespace {

using Block = std::vector<char>;

constexpr std::size_t block_size = 256 * 1024;
constexpr int blocks_in_flight = 32;
constexpr std::uint64_t modulus = 65'521;

/// What a stretch of bytes adds to the checksum's two halves.
struct Sums {
  std::uint64_t length = 0;
  std::uint64_t bytes = 0;
  std::uint64_t running = 0;  // The sum of `bytes` after each byte.
};

Sums sum_block(const Block& block) {
  Sums sums{.length = block.size()};
  for (const char byte : block) {
    sums.bytes += static_cast<unsigned char>(byte);
    sums.running += sums.bytes;
  }
  return sums;
}

std::uint64_t adler32(std::FILE* input) {
  const auto read_block = [&]() -> std::optional<Block> {
    Block block(block_size);
    block.resize(filch::blocking([&] { return std::fread(block.data(), 1, block_size, input); }));
    if (block.empty()) return std::nullopt;
    return block;
  };
  std::uint64_t low = 1;
  std::uint64_t high = 0;
  const auto append = [&](Sums sums) {
    high = (high + low * sums.length + sums.running) % modulus;
    low = (low + sums.bytes) % modulus;
  };
  filch::parallel_pipeline(blocks_in_flight, read_block, filch::stage::parallel(sum_block),
                           filch::stage::ordered(append));
  return high << 16U | low;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: checksum FILE\n";
    return 2;
  }
  std::FILE* file = std::fopen(argv[1], "rb");
  const std::uint64_t sum = file != nullptr ? adler32(file) : 0;
  if (file == nullptr || std::ferror(file) != 0) {
    std::cerr << "checksum: cannot read " << argv[1] << '\n';
    return 1;
  }
  std::printf("%08x\n", static_cast<unsigned>(sum));
}
