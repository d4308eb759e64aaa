// Sorts strings seven characters at a time. Entries that tie are refined with the next seven.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filch/detail/sort/quick.hpp>
#include <filch/detail/sort/text.hpp>
#include <functional>
#include <string_view>

#include "tasks.hpp"

namespace filch::detail::sorting {
namespace {

constexpr std::size_t digest_chars = 7;
constexpr std::ptrdiff_t least_block = 1024;
constexpr std::ptrdiff_t most_blocks = 4096;

/// The first characters, padded with zeros, above a byte that counts them and tells whether more follow.
std::uint64_t digest_of(std::string_view text) {
  std::uint64_t digest = 0;
  if (text.size() > digest_chars) {
    for (std::size_t i = 0; i <= digest_chars; ++i)
      digest = digest << 8 | static_cast<unsigned char>(text[i]);
    return digest | 0xff;
  }
  for (std::size_t i = 0; i < text.size(); ++i) {
    digest |= std::uint64_t{static_cast<unsigned char>(text[i])} << (8 * (digest_chars - i));
  }
  return digest | text.size();
}

struct TextSort {
  TextKernels& kernels;
  SortControl& control;
  TextEntry* entries;
  std::uint64_t inversion;  // all ones for descending order
  bool stable;

  /// Sorts entries whose keys share their first `known` characters. After `rounds` more digests, which bounds
  /// the stack, it compares whole keys.
  void sort(Slice slice, std::size_t known, int rounds) const {
    if (slice.size() <= 2 || rounds == 0) return sort_by_keys(slice, known);
    const auto digest_at = [&](std::ptrdiff_t i) { return digest_of(tail(entries[i], known)); };
    if (digest_at(slice.first) == digest_at(slice.last - 1)) known += common_prefix(slice, known);
    for_each_entry(slice, [&](std::ptrdiff_t i) { entries[i].digest = digest_at(i) ^ inversion; });
    sort_by_digests(slice);
    refine_ties(slice, known + digest_chars, rounds - 1);
  }

  template <class Step>
  void for_each_entry(Slice slice, const Step& step) const {
    const Blocks blocks{slice, least_block, most_blocks};
    blocks.for_each(control, [&](std::size_t block) {
      if (control.halted()) return;
      const Slice part = blocks[block];
      for (std::ptrdiff_t i = part.first; i < part.last; ++i) step(i);
    });
  }

 private:
  [[nodiscard]] std::string_view tail(const TextEntry& entry, std::size_t known) const {
    const std::string_view key = kernels.key(entry.position);
    return key.substr(std::min(known, key.size()));
  }

  [[nodiscard, gnu::noinline]] std::size_t common_prefix(Slice slice, std::size_t known) const {
    const std::string_view model = tail(entries[slice.first], known);
    const Blocks blocks{slice, least_block};
    std::array<std::size_t, Blocks::max_count> lengths;
    std::fill_n(lengths.begin(), blocks.count(), 0);
    blocks.for_each(control, [&](std::size_t block) {
      std::string_view common = model;
      const Slice part = blocks[block];
      for (std::ptrdiff_t i = part.first; i < part.last && !common.empty(); ++i) {
        const std::string_view text = tail(entries[i], known);
        if (!text.starts_with(common)) common = {common.begin(), std::ranges::mismatch(common, text).in1};
      }
      lengths[block] = common.size();
    });
    return *std::min_element(lengths.begin(), lengths.begin() + blocks.count());
  }

  template <class Comp>
  void sort_entries(Slice slice, Comp comp) const {
    std::identity whole;
    using Less = ElementLess<Comp, std::identity>;
    QuickSorter<TextEntry*, Less>{entries + slice.first, Less{comp, whole}, control}.run(slice.size());
  }

  void sort_by_digests(Slice slice) const {
    sort_entries(slice, [](const TextEntry& a, const TextEntry& b) { return a.digest < b.digest; });
  }

  void sort_by_keys(Slice slice, std::size_t known) const {
    sort_entries(slice, [&](const TextEntry& a, const TextEntry& b) {
      const int order = tail(a, known).compare(tail(b, known));
      if (order == 0) return stable && a.position < b.position;
      return (order < 0) == (inversion == 0);
    });
  }

  /// Finishes each run of equal digests in `slice`, which is sorted by them and cuts no run in two.
  void refine_ties(Slice slice, std::size_t known, int rounds) const {
    if (control.halted()) return;
    if (slice.size() <= least_block) {
      for (Slice run{slice.first, slice.first}; run.last < slice.last; run.first = run.last) {
        while (run.last < slice.last && entries[run.last].digest == entries[run.first].digest) ++run.last;
        refine_run(run, known, rounds);
      }
      return;
    }
    const std::uint64_t middle = entries[slice.first + slice.size() / 2].digest;
    const Slice run{first_where(slice, [&](std::ptrdiff_t i) { return entries[i].digest >= middle; }),
                    first_where(slice, [&](std::ptrdiff_t i) { return entries[i].digest > middle; })};
    const std::array<Slice, 3> parts{{run, {slice.first, run.first}, {run.last, slice.last}}};
    run_each(control, 0, parts.size(), [&](std::size_t part) {
      part == 0 ? refine_run(run, known, rounds) : refine_ties(parts[part], known, rounds);
    });
  }

  void refine_run(Slice run, std::size_t known, int rounds) const {
    if (run.size() < 2) return;
    const bool keys_go_on = ((entries[run.first].digest ^ inversion) & 0xff) > digest_chars;
    if (keys_go_on) return sort(run, known, rounds);
    if (!stable) return;
    for_each_entry(
        run, [&](std::ptrdiff_t i) { entries[i].digest = static_cast<std::uint64_t>(entries[i].position); });
    sort_by_digests(run);
  }
};

}  // namespace

bool text_sort(TextKernels& kernels, std::ptrdiff_t size, bool descending, bool stable,
               SortControl& control) {
  constexpr std::ptrdiff_t least_size = 24;
  constexpr int most_rounds = 8;
  if (size < least_size) return false;
  bool handled = true;
  control.attempt([&] {
    const Slice all{0, size};
    if (sort_if_monotone(kernels, all, stable, control)) return;
    SortBuffer<TextEntry> entries;
    handled = entries.try_allocate(size) && kernels.try_allocate(size);
    if (!handled) return;
    const TextSort sort{kernels, control, entries.get(), descending ? ~std::uint64_t{0} : 0, stable};
    sort.for_each_entry(all, [&](std::ptrdiff_t i) { entries.get()[i] = {0, i}; });
    if (!control.halted()) sort.sort(all, 0, most_rounds);
    if (control.halted()) return;
    // No user code can fail from here on, and both passes run whole.
    const Blocks blocks{all, least_block, most_blocks};
    blocks.for_each(control, [&](std::size_t block) { kernels.gather(blocks[block], entries.get()); });
    blocks.for_each(control, [&](std::size_t block) { kernels.put_back(blocks[block]); });
  });
  return handled;
}

}  // namespace filch::detail::sorting
