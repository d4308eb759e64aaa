// What Relacy knows about each address: who last read and wrote it, and an atomic's recent values.
#pragma once

#include "core.hpp"

namespace model {

/// Storage for one execution. It does not use the heap, whose every call comes back to the machine.
template <class T, std::size_t capacity>
class Arena {
 public:
  T& add() {
    if (size_ == capacity) fail("the scenario is too large for the machine");
    return *::new (bytes_ + size_++ * sizeof(T)) T;
  }
  T* begin() { return reinterpret_cast<T*>(bytes_); }
  T* end() { return begin() + size_; }
  void clear() { size_ = 0; }

 private:
  alignas(T) std::byte bytes_[capacity * sizeof(T)];
  std::size_t size_ = 0;
};

struct History {
  rl::atomic_data_impl<most_threads> clocks;
  std::uint64_t values[rl::atomic_history_size];
  std::uint64_t newest;
};

class Shadow {
 public:
  void reset() {
    for (const Block& block : blocks_) {
      if (block.is_freed) std::free(block.address);
    }
    for (const Line& line : lines_) buckets_[bucket_of(line.number)] = nullptr;
    blocks_.clear();
    lines_.clear();
    places_.clear();
    histories_.clear();
  }

  void read(const void* address) {
    if (!place_of(address).accesses.load(self())) fault_at("data race", address);
  }

  void write(const void* address) { write(place_of(address), address); }

  /// An atomic step races only with the atomic's construction and with the end of its life.
  History& history_of(Word word) {
    read(word.address);
    std::uint64_t value = 0;
    std::memcpy(&value, word.address, word.size);
    History*& history = place_of(word.address).history;
    // The C++ runtime sets the guard of a static behind the machine's back.
    if (history != nullptr && history->newest == value) return *history;
    history = &histories_.add();
    history->newest = value;
    for (std::size_t i = 0; i < rl::atomic_history_size; ++i)
      history->values[self().atomic_store_relaxed(&history->clocks)] = value;
    return *history;
  }

  void on_allocate(void* address, std::size_t size) { blocks_.add() = {address, size, false}; }

  bool on_free(void* address) {
    Block* block =
        std::find_if(blocks_.begin(), blocks_.end(), [&](Block& b) { return b.address == address; });
    if (block == blocks_.end()) return false;
    if (std::exchange(block->is_freed, true)) fault_at("double free", address);
    const auto begin = reinterpret_cast<std::uintptr_t>(address);
    for (std::uintptr_t at = begin, end = begin + block->size; at < end; at += line_size - at % line_size) {
      const std::uintptr_t count = std::min(end - at, line_size - at % line_size);
      const std::uint64_t bytes = ~std::uint64_t{0} >> (line_size - count) << at % line_size;
      Line& line = line_of(at);
      line.freed |= bytes;
      for (std::uint64_t used = line.used & bytes; used != 0; used &= used - 1)
        write(*line.places[__builtin_ctzll(used)], address);
    }
    return true;
  }

  void check_for_leaks() {
    for (const Block& block : blocks_) {
      if (!block.is_freed) fault_at("leak", block.address);
    }
  }

 private:
  static constexpr std::uintptr_t line_size = 64;
  static constexpr std::size_t bucket_count = 1U << 13U;

  /// The accesses that start at one address.
  struct Place {
    rl::var_data_impl<most_threads> accesses;
    History* history = nullptr;
  };
  struct Line {
    std::uintptr_t number;
    Line* next;
    std::uint64_t used = 0;
    std::uint64_t freed = 0;
    Place* places[line_size];
  };
  struct Block {
    void* address;
    std::size_t size;
    bool is_freed;
  };

  [[noreturn]] static void fault_at(const char* fault, const void* address) {
    record("access", address, 0, {});
    fail(fault);
  }

  static void write(Place& place, const void* address) {
    if (!place.accesses.store(self())) fault_at("data race", address);
    place.history = nullptr;
  }

  static std::size_t bucket_of(std::uintptr_t number) { return number % bucket_count; }

  Line& line_of(std::uintptr_t address) {
    Line*& bucket = buckets_[bucket_of(address / line_size)];
    for (Line* line = bucket; line != nullptr; line = line->next) {
      if (line->number == address / line_size) return *line;
    }
    Line& line = lines_.add();
    line.number = address / line_size;
    line.next = std::exchange(bucket, &line);
    return line;
  }

  Place& place_of(const void* address) {
    Line& line = line_of(reinterpret_cast<std::uintptr_t>(address));
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) % line_size;
    const std::uint64_t bit = std::uint64_t{1} << offset;
    if ((line.freed & bit) != 0) fault_at("use after free", address);
    if ((line.used & bit) == 0) line.places[offset] = &places_.add();
    line.used |= bit;
    return *line.places[offset];
  }

  Line* buckets_[bucket_count] = {};
  Arena<Line, 20'000> lines_;
  Arena<Place, 50'000> places_;
  Arena<History, 10'000> histories_;
  Arena<Block, 2'000> blocks_;
};

}  // namespace model
