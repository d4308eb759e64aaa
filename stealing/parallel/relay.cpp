#include <filch/detail/relay.hpp>

#include <filch/detail/front.hpp>
#include <filch/parallel/for.hpp>
#include <vector>

#include "profile/profiler.hpp"

namespace filch::detail {
namespace {

/// A second thread doubles the passes over its share, and moves it between caches. Below this, that is a
/// loss.
constexpr std::chrono::microseconds brief_relay{10};

class RelayRace {
 public:
  RelayRace(Relay& work, std::uint64_t first, std::uint64_t leaves)
      : work_(work), runs_(leaves + 1), front_(first) {
    // Relaxed: the loop publishes it.
    runs_[first].state.store(has_prefix, std::memory_order_relaxed);
  }

  /// Takes runs from the front. It never waits for a prefix, but comes back to a run once that has one.
  void take_part(Piece& piece) {
    std::uint64_t oldest = none;
    std::uint64_t newest = none;
    while (const Chunk chunk = piece.next()) {
      const Chunk leaves = front_.trade(chunk);
      if (!try_complete(leaves)) {
        prepare(leaves);
        (oldest == none ? oldest : runs_[newest].next_owed) = leaves.begin;
        newest = leaves.begin;
      }
      for (; oldest != none && (runs_[oldest].state.load() & is_carried) != 0;
           oldest = runs_[oldest].next_owed)
        finish(oldest);
    }
    if (oldest != none) has_leftovers_.store(true);
  }

  /// Once every thread has left, all prefixes are known.
  void finish_leftovers(const std::stop_token& stop) {
    if (!has_leftovers_.load()) return;
    parallel_for(0U, runs_.size(), [&](std::uint64_t first) { finish(first); }, {.stop = stop});
  }

 private:
  static constexpr std::uint64_t none = UINT64_MAX;
  static constexpr std::uint32_t has_prefix = 1, is_prepared = 2, is_carried = 4;

  /// The run of leaves that starts at a leaf.
  struct Run {
    Atomic<std::uint32_t> state{0};
    bool is_owed = false;  // Prepared, and not finished.
    std::uint64_t end = 0;
    std::uint64_t next_owed = none;  // By the same thread.
  };

  bool try_complete(Chunk leaves) {
    if ((runs_[leaves.begin].state.load() & has_prefix) == 0) return false;
    work_.complete(leaves);
    pass_prefix(leaves.end);
    return true;
  }

  void prepare(Chunk leaves) {
    work_.prepare(leaves);
    Run& run = runs_[leaves.begin];
    run.end = leaves.end;
    run.is_owed = true;
    if ((run.state.fetch_or(is_prepared) & has_prefix) != 0) pass_prefix(carry(leaves.begin));
  }

  // Of a run's prefix and its sums, whoever brings the second carries on.
  void pass_prefix(std::uint64_t first) {
    while ((runs_[first].state.fetch_or(has_prefix) & is_prepared) != 0) first = carry(first);
  }

  std::uint64_t carry(std::uint64_t first) {
    Run& run = runs_[first];
    work_.carry({first, run.end});
    run.state.fetch_or(is_carried);
    return run.end;
  }

  void finish(std::uint64_t first) {
    if (!runs_[first].is_owed) return;
    runs_[first].is_owed = false;
    work_.finish({first, runs_[first].end});
  }

  Relay& work_;
  std::vector<Run> runs_;
  Atomic<bool> has_leftovers_{false};
  Front front_;
};

/// What the race comes to among many threads, where no prefix is there in time.
void run_in_two_passes(Relay& work, std::uint64_t first, std::uint64_t leaves, const std::stop_token& stop) {
  const auto begin = [&](std::uint64_t i) {
    i == first ? work.complete({i, i + 1}) : work.prepare({i, i + 1});
  };
  parallel_for(first, leaves, begin, {.stop = stop});
  for (std::uint64_t i = first + 1; i < leaves; ++i) work.carry({i, i + 1});
  parallel_for(first + 1, leaves, [&](std::uint64_t i) { work.finish({i, i + 1}); }, {.stop = stop});
}

}  // namespace

void Relay::run(std::uint64_t leaves, const std::stop_token& stop, bool may_be_brief) {
  std::uint64_t done = 0;
  if (may_be_brief && leaves != 0 && !stop.stop_requested()) {
    const auto start = std::chrono::steady_clock::now();
    complete({0, ++done});
    const auto took = std::chrono::steady_clock::now() - start;
    if (done == leaves) return;
    if (took * leaves < brief_relay && !stop.stop_requested()) return complete({done, leaves});
  }
  if (Profiler::current() != nullptr) return run_in_two_passes(*this, done, leaves, stop);
  RelayRace race(*this, done, leaves);
  for_each_piece(leaves - done, {.stop = stop}, CallCost::misses,
                 [&](Piece& piece) { race.take_part(piece); });
  race.finish_leftovers(stop);
}

}  // namespace filch::detail
