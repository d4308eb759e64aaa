// The stress program's own account of every task, kept apart from filch's.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <source_location>
#include <utility>

namespace stress {

/// Names the round that is running.
inline char round_label[64];

inline void require(bool holds, const char* claim,
                    std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: FALSE with %s: %s\n", where.file_name(), where.line(), round_label, claim);
  std::abort();
}

class Random {
 public:
  explicit Random(std::uint64_t seed)
      : engine_(static_cast<std::uint32_t>(seed * 0x9E3779B97F4A7C15U >> 32U)) {}
  int below(int limit) { return static_cast<int>(next() % static_cast<std::uint64_t>(limit)); }
  bool one_in(int chances) { return below(chances) == 0; }
  std::uint64_t next() { return engine_(); }

 private:
  std::minstd_rand engine_;
};

/// Relaxed, so that the accounts give TSan no order that filch does not.
class Counter {
 public:
  int add(int count = 1) { return count_.fetch_add(count, std::memory_order_relaxed) + count; }
  [[nodiscard]] int value() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int> count_ = 0;
};

/// What became of one task.
struct Entry {
  int runs = 0;  // Not atomic: filch must order a body before whoever learns that it has run.
  bool has_thrown = false;
  Counter failures_seen;
  Counter tickets;
  Counter must_run;
  Counter must_not_run;

  void audit() const {
    require(runs <= 1, "a task runs at most once");
    require(must_run.value() == 0 || runs == 1, "an accepted task is not lost");
    require(must_not_run.value() == 0 || runs == 0, "a refused or cancelled task never runs");
    require(failures_seen.value() == (has_thrown ? 1 : 0), "a failure is seen once");
    require(tickets.value() == 0, "a task's captures are destroyed once");
  }
};

/// What a task captures.
class Ticket {
 public:
  explicit Ticket(Entry& entry) : entry_(&entry) { entry.tickets.add(); }
  Ticket(Ticket&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  ~Ticket() {
    if (entry_ != nullptr) entry_->tickets.add(-1);
  }
  Entry& operator*() const { return *entry_; }

 private:
  Entry* entry_;
};

/// What a task throws.
struct Failure {
  Entry* entry;
};

}  // namespace stress
