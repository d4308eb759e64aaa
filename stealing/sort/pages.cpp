#include <cstddef>
#include <filch/detail/os.hpp>
#include <filch/detail/sort/buffer.hpp>
#include <memory>
#include <span>

#include "tasks.hpp"

namespace filch::detail::sorting {
namespace {

constexpr std::size_t huge_page = os::huge_page_bytes;

/// The whole huge pages of a buffer, or none unless it is so large that malloc gave it a mapping of its own.
std::span<std::byte> huge_pages_of(void* memory, std::size_t bytes) {
  constexpr std::size_t least_bytes = 32 << 20;
  if (bytes < least_bytes || std::align(huge_page, huge_page, memory, bytes) == nullptr) return {};
  return {static_cast<std::byte*>(memory), bytes - bytes % huge_page};
}

}  // namespace

void prefer_huge_pages(void* memory, std::size_t bytes) noexcept {
  const std::span pages = huge_pages_of(memory, bytes);
  if (!pages.empty()) os::use_huge_pages(pages.data(), pages.size());
}

void discard_pages(void* memory, std::size_t bytes) noexcept {
  const std::span pages = huge_pages_of(memory, bytes);
  if (pages.empty()) return;
  const LoopOptions defaults;
  SortControl control{defaults};
  const Blocks blocks{{0, static_cast<std::ptrdiff_t>(pages.size() / huge_page)}, 2};
  blocks.for_each(control, [&](std::size_t block) {
    constexpr auto unit = static_cast<std::ptrdiff_t>(huge_page);
    const Slice part = blocks[block];
    os::give_back_pages(pages.data() + part.first * unit, static_cast<std::size_t>(part.size() * unit));
  });
}

}  // namespace filch::detail::sorting
