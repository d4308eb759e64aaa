#include <filch/detail/thread_table.hpp>

#include <utility>

namespace filch::detail {

constinit thread_local std::uint64_t thread_number = no_thread_number;

void ThreadTable::Index::put(std::uint64_t owner, void* value) noexcept {
  std::uint64_t place = owner;
  while (slots[place & mask].owner.load() != 0) ++place;
  slots[place & mask].value = value;
  slots[place & mask].owner.store(owner);
}

ThreadTable::Index* ThreadTable::grow(Index* full) {
  const std::size_t size = full == nullptr ? 16 : 2 * full->slots.size();
  auto* index = new Index{size - 1, std::vector<Slot>(size), full};
  if (full != nullptr) {
    for (const Slot& slot : full->slots) {
      if (const std::uint64_t owner = slot.owner.load()) index->put(owner, slot.value);
    }
  }
  index_.store(index);
  return index;
}

void ThreadTable::add(void* value) {
  static constinit Atomic<std::uint64_t> numbers_given{0};
  if (thread_number == no_thread_number) thread_number = numbers_given.fetch_add(1) + 1;
  const Lock lock(mutex_);
  Index* index = index_.load();
  if (index == nullptr || 2 * values_.size() >= index->slots.size()) index = grow(index);
  values_.push_back(value);
  index->put(thread_number, value);
}

void ThreadTable::clear() noexcept {
  for (Index* index = index_.exchange(nullptr); index != nullptr;)
    delete std::exchange(index, index->outgrown);
  values_.clear();
}

}  // namespace filch::detail
