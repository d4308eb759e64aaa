// What a workload file needs to put a row in the table. bench/README.md has an example.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bench {

/// A time in seconds, with what it is the time of.
struct Figure {
  std::string label;
  double seconds = 0;
};

/// One turn of one contestant: it sets up, calls time() once, and checks its result.
class Trial {
 public:
  Trial(benchmark::State& state, int threads) : state_(state), threads_(threads) {}

  /// How many threads the contestant may use, its caller included.
  [[nodiscard]] int threads() const { return threads_; }

  /// Times `body`, calling it as often as a steady figure needs.
  template <class Body>
  void time(Body body) {
    for ([[maybe_unused]] auto run : state_) {
      body();
      benchmark::ClobberMemory();
    }
  }

  /// The same, with an untimed `prepare` before each call. Stopping the clock costs about a microsecond.
  template <class Prepare, class Body>
  void time(Prepare prepare, Body body) {
    time([&] {
      state_.PauseTiming();
      prepare();
      state_.ResumeTiming();
      body();
    });
  }

  /// How often time() called its body.
  [[nodiscard]] std::int64_t runs() const { return state_.iterations(); }

  /// Fails the row, and the program, unless `right`. A turn that checks nothing fails too.
  void check(bool right) {
    checked_ = true;
    wrong_ |= !right;
  }

  /// Adds a figure under a line of its own. With Metric::recorded, targets apply to the first.
  void record(std::string label, double seconds) { figures_.push_back({std::move(label), seconds}); }

  [[nodiscard]] bool passed() const { return checked_ && !wrong_; }
  [[nodiscard]] const std::vector<Figure>& figures() const { return figures_; }

 private:
  benchmark::State& state_;
  int threads_;
  bool checked_ = false;
  bool wrong_ = false;
  std::vector<Figure> figures_;
};

enum class Metric {
  wall,      ///< elapsed time per call of the body
  cpu,       ///< CPU time of the whole process per call of the body
  recorded,  ///< the body is called once, and the turn reports through Trial::record()
};

/// Met when `peer`'s figure is at least `ratio` times filch's. A ratio of 1 means level within the spread.
struct Target {
  double ratio = 0;
  std::string_view peer{};
};

struct Row {
  std::string name;
  Target must{};
  Target goal{};
  Metric metric = Metric::wall;
  double items = 1;            ///< divides wall and CPU figures, to give the time per item
  double min_seconds = 0.05;   ///< the least time that a turn measures
  std::vector<int> threads{};  ///< thread counts that replace the command line's
  bool extra = false;          ///< left out of the table unless a filter or --all selects it
};

struct Contestant {
  std::string_view name;
  std::function<void(Trial&)> play;
};

struct Contest {
  Row row;
  std::vector<Contestant> contestants;
};

/// Every row linked into this program.
inline std::vector<Contest>& contests() {
  static std::vector<Contest> all;
  return all;
}

/// Adds a row in which each of `Runtimes` that was built plays `workload(Runtime{}, trial)`.
template <class... Runtimes, class Workload>
void add(Row row, Workload workload) {
  Contest& contest = contests().emplace_back(Contest{std::move(row), {}});
  const auto enter = [&]<class Runtime>(Runtime runtime) {
    if constexpr (Runtime::built) {
      contest.contestants.push_back(
          {Runtime::name,
           [=](Trial& trial) { Runtime::with_threads(trial.threads(), [&] { workload(runtime, trial); }); }});
    }
  };
  (enter(Runtimes{}), ...);
}

/// Runs a file's calls of add() at start-up.
struct Family {
  explicit Family(void (*add_rows)()) { add_rows(); }
};

/// Returns `value`, which the optimiser can then no longer treat as a constant.
template <class T>
T opaque(T value) {
  asm volatile("" : : "r"(&value) : "memory");
  return value;
}

}  // namespace bench
