#include <filch/detail/running_sums.hpp>

#include <cstring>

namespace filch::detail {
namespace {

// The grouping is that of Scan::walk.
template <bool is_inclusive, class Lane>
[[gnu::always_inline]] inline Lane add_fours(const void* in, void* out, std::uint64_t fours, Lane sum,
                                             const Lane* prefix) {
  using Four [[gnu::vector_size(4 * sizeof(Lane))]] = Lane;
  const Four zero = -Four{};  // Adding the other zero would lose a negative zero's sign.
  const Lane first = prefix != nullptr ? *prefix : Lane{};
  const Four base{first, first, first, first};
  Four carried{sum, sum, sum, sum};
  FILCH_UNROLL(2)
  for (std::uint64_t offset = 0; offset != fours * sizeof(Four); offset += sizeof(Four)) {
    Four sums;
    std::memcpy(&sums, static_cast<const char*>(in) + offset, sizeof sums);
    sums += __builtin_shufflevector(zero, sums, 0, 4, 2, 6);
    sums += __builtin_shufflevector(zero, sums, 0, 1, 5, 5);
    Four results = carried + (is_inclusive ? sums : __builtin_shufflevector(zero, sums, 0, 4, 5, 6));
    if (prefix != nullptr) results += base;
    std::memcpy(static_cast<char*>(out) + offset, &results, sizeof results);
    carried += __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
  }
  return carried[0];
}

#ifdef __x86_64__
template <bool is_inclusive, class Lane>
[[gnu::target("avx2")]] Lane add_fours_by_avx2(const void* in, void* out, std::uint64_t fours, Lane sum,
                                               const Lane* prefix) {
  return add_fours<is_inclusive>(in, out, fours, sum, prefix);
}
#endif

}  // namespace

template <bool is_inclusive, class Lane>
Lane write_sums_by_fours(const void* in, void* out, std::uint64_t fours, Lane sum,
                         const Lane* prefix) noexcept {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return add_fours_by_avx2<is_inclusive>(in, out, fours, sum, prefix);
#endif
  return add_fours<is_inclusive>(in, out, fours, sum, prefix);
}

#define FILCH_INSTANTIATE(Lane)                                                                            \
  template Lane write_sums_by_fours<false>(const void*, void*, std::uint64_t, Lane, const Lane*) noexcept; \
  template Lane write_sums_by_fours<true>(const void*, void*, std::uint64_t, Lane, const Lane*) noexcept
FILCH_INSTANTIATE(float);
FILCH_INSTANTIATE(double);
FILCH_INSTANTIATE(std::uint32_t);
FILCH_INSTANTIATE(std::uint64_t);
#undef FILCH_INSTANTIATE

}  // namespace filch::detail
