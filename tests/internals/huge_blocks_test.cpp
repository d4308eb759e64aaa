#include <doctest/doctest.h>
#include <sys/mman.h>

#include <algorithm>
#include <filch/detail/huge_blocks.hpp>
#include <filch/detail/os.hpp>
#include <random>
#include <set>

#include "sanitizers.hpp"

#if !FILCH_ASAN
TEST_CASE("huge blocks are aligned and apart, and their pages go back with the last of them") {
  using namespace filch::detail;
  for (const std::size_t size : {std::size_t{1000}, std::size_t{16'384}}) {
    auto store = make_ref<HugeBlocks>(size);
    CHECK(store->allocate() == nullptr);
    std::vector<char*> blocks;
    std::set<char*> pages;
    while (pages.size() < 4) {
      auto* block = static_cast<char*>(store->allocate());
      if (block == nullptr) continue;
      blocks.push_back(block);
      pages.insert(block - reinterpret_cast<std::uintptr_t>(block) % os::huge_page_bytes);
      std::fill_n(block, size, -1);
    }
    std::ranges::sort(blocks);
    CHECK(std::ranges::adjacent_find(blocks, [&](char* a, char* b) { return a + size > b; }) == blocks.end());
    CHECK(std::ranges::all_of(
        blocks, [&](char* block) { return reinterpret_cast<std::uintptr_t>(block) % (size & -size) == 0; }));

    const auto mapped = [&] {
      return std::ranges::count_if(pages, [](char* page) { return msync(page, 1, MS_ASYNC) == 0; });
    };
    store = {};
    std::ranges::shuffle(blocks, std::mt19937(1));
    for (; blocks.size() > 1; blocks.pop_back()) HugeBlocks::deallocate(blocks.back());
    CHECK(mapped() == 2);
    HugeBlocks::deallocate(blocks.back());
    CHECK(mapped() == 0);
  }
}
#endif
