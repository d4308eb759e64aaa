#include <filch/detail/grouping.hpp>

#include <algorithm>
#include <bit>

namespace filch::detail {

// These sizes decide the bits of users' floating-point results: change them only with the major version.

Leaves Leaves::of_tree(std::uint64_t count, Count grain) {
  if (grain != 0) return {count, static_cast<std::uint64_t>(grain.checked("grain", 0))};
  if (count <= 256) return {count, 1};
  if (count <= 8192) return {count, short_size};
  return {count, std::uint64_t{1} << std::clamp(64 - std::countl_zero(count) - 9, 6, 12)};
}

Leaves Leaves::of_chain(std::uint64_t count, Count grain) {
  const int bits = 64 - std::countl_zero(count);
  const std::uint64_t root = std::uint64_t{1} << (bits + 1) / 2;
  if (grain != 0) return {count, std::max(root, static_cast<std::uint64_t>(grain.checked("grain", 0)))};
  return {count, std::max(root, std::uint64_t{1} << std::clamp(bits - 8, 0, 14))};
}

}  // namespace filch::detail
