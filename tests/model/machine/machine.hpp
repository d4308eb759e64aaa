// The model machine: threads, memory and futexes that Relacy simulates. See ../README.md.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <source_location>

namespace model {

using Site = std::source_location;

inline constexpr int most_threads = 6;

// Running a scenario.

enum class Step : std::uint8_t { load, store, update, barrier, wake };

/// Gives every `step` in the functions whose name contains `function` the memory order `order`. A barrier or
/// a wake is left out instead.
struct Weakening {
  const char* function;
  Step step;
  std::memory_order order = std::memory_order_relaxed;
};

struct Verdict {
  const char* fault;  ///< Null if every execution was right.
  std::uint64_t executions;
};

/// Runs `scenario` on the first thread, under one random schedule after another, until one shows a fault.
Verdict explore(void (*scenario)(), std::uint64_t executions, const Weakening* weakening);

/// Prints the last steps before the fault.
void print_trace();

/// Ends the execution with a fault.
[[noreturn]] void fail(const char* fault, Site site = Site::current());

/// A random number below `bound`.
unsigned choose(unsigned bound);

// Plain memory. Outside a scenario these do nothing.

void read(const void* address);
void write(const void* address);
void on_allocate(void* block, std::size_t size);
/// True if the machine keeps the block, to notice any later use.
bool on_free(void* block);

// Atomic memory.

struct Word {
  void* address;
  std::size_t size;
};

enum class Update : std::uint8_t { exchange, add, subtract, bit_and, bit_or };

std::uint64_t load(Word word, std::memory_order order, Site site);
void store(Word word, std::uint64_t value, std::memory_order order, Site site);
/// These return the value that they found.
std::uint64_t update(Word word, Update how, std::uint64_t operand, std::memory_order order, Site site);
std::uint64_t compare_exchange(Word word, std::uint64_t expected, std::uint64_t value,
                               std::memory_order order, Site site);

/// Of a light and a heavy barrier, one happens before the other. Nothing else is promised.
void light_barrier(Site site = Site::current());
void heavy_barrier(Site site = Site::current());

// Threads and time.

/// A wait with a deadline other than INT64_MAX may time out at any moment, and the clock then jumps there.
bool futex_wait(void* word, std::uint32_t expected, std::int64_t deadline, Site site);
void futex_wake(const void* word, int count, Site site);

/// Makes it likely that another thread runs, and that the caller's next loads see newer values.
void yield();

std::int64_t nanoseconds_now();

/// Returns the new thread's number, or -1 if there are too many.
int start_thread(void* (*body)(void*), void* argument);
void join_thread(int thread);
void detach_thread(int thread);
int this_thread();

struct Stack {
  void* low;
  std::size_t size;
};
Stack this_stack();

}  // namespace model
