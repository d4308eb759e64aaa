// The pools of one round, with options drawn at random.
#pragma once

#include <array>
#include <support/pools.hpp>
#include <vector>

#include "books.hpp"

namespace stress {

/// A task waits only for its own pool and those after it, so the program has no deadlock of its own.
enum Rank { threads_rank, timers_rank, forks_rank, ranks };

class World {
 public:
  World(Random& random, int most_entries);

  /// Null once the round has had its share of tasks.
  Entry* new_entry();

  test::Pool& pool(int rank) { return *pools_.at(static_cast<std::size_t>(rank)); }
  filch::ThreadPoolExecutor& threads() { return static_cast<filch::ThreadPoolExecutor&>(pool(threads_rank)); }
  filch::ScheduledThreadPoolExecutor& timers() {
    return static_cast<filch::ScheduledThreadPoolExecutor&>(pool(timers_rank));
  }
  filch::ForkJoinPool& forks() { return static_cast<filch::ForkJoinPool&>(pool(forks_rank)); }

  /// Whether a pool may drop an accepted task by design.
  [[nodiscard]] bool may_drop(int rank) const {
    return has_bad_factory_ || (rank == threads_rank && discards_);
  }
  [[nodiscard]] bool has_priorities() const { return has_priorities_; }
  [[nodiscard]] int most_threads() const { return most_threads_; }

  /// Ends the pools and checks the accounts. Returns how many tasks were submitted or forked.
  std::uint64_t close(Random& random);

  Counter forked;

 private:
  struct HookCalls {
    Counter before, after, terminated;
  };

  template <class Options>
  Options completed(Options options, Rank rank);
  filch::ThreadPoolOptions draw_thread_pool(Random& random);

  std::vector<Entry> entries_;
  Counter entries_used_;
  Counter thread_starts_;
  std::array<HookCalls, ranks> hook_calls_;
  int most_threads_;
  bool has_bad_factory_;
  bool discards_ = false;
  bool has_priorities_ = false;
  std::array<std::shared_ptr<test::Pool>, ranks> pools_;
};

/// Makes random calls until the round has had its share of tasks.
void drive(World& world, std::uint64_t seed);

}  // namespace stress
