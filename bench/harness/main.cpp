// Registers every turn with Google Benchmark, in playing order, and hands the results to the table.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <exception>
#include <thread>

#include "harness/options.hpp"
#include "harness/runtimes.hpp"
#include "harness/table.hpp"

namespace bench {
namespace {

// Waits until the last contestant's workers have stopped spinning.
void let_workers_park() {
  constexpr int most_naps = 50;
  for (int nap = 0; nap < most_naps; ++nap) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
}

class Tournament : public benchmark::BenchmarkReporter {
 public:
  Tournament(const std::vector<Contest>& contests, int rounds) : table_(contests, rounds) {
    for (const Contest& contest : contests) {
      for (const int threads : contest.row.threads)
        schedule(contest, threads, static_cast<std::size_t>(rounds));
    }
  }

  [[nodiscard]] bool failed() const { return failed_; }

  bool ReportContext(const Context& /*context*/) override {
    announce();
    return true;
  }

  // Google Benchmark runs and reports the turns one by one, in the order of registration.
  void ReportRuns(const std::vector<Run>& runs) override {
    const Slot& slot = slots_[played_++];
    Match& match = *slot.match;
    const Run& run = runs.front();
    match.scores[slot.contestant].samples.push_back(
        {with_metric(match.contest->row, run, std::move(recorded_)),
         run.cpu_accumulated_time / run.real_accumulated_time});
    if (show_progress_) std::fputs("\r\033[K", stderr);
    const bool over = played_ == slots_.size();
    if (over || slots_[played_].match != &match)
      table_.print(match.contest->row, match.threads, match.scores);
    if (over) return table_.print_footer();
    announce();
  }

 private:
  // One row at one thread count.
  struct Match {
    const Contest* contest;
    int threads;
    std::vector<Score> scores;
  };
  struct Slot {
    Match* match;
    std::size_t contestant;
    std::string name;
  };

  void schedule(const Contest& contest, int threads, std::size_t rounds) {
    Match& match = matches_.emplace_back(Match{&contest, threads, {}});
    for (const Contestant& contestant : contest.contestants) match.scores.push_back({contestant.name});
    const std::size_t players = match.scores.size();
    for (std::size_t turn = 0; turn < rounds * players; ++turn) {
      const std::size_t player = (turn + turn / players) % players;  // another one opens each round
      const Slot& slot =
          slots_.emplace_back(Slot{&match, player,
                                   contest.row.name + "/threads:" + std::to_string(threads) +
                                       "/contestant:" + std::string{match.scores[player].contestant}});
      auto* entry = benchmark::RegisterBenchmark(
          slot.name.c_str(), [this, &slot](benchmark::State& state) { play(slot, state); });
      entry->MeasureProcessCPUTime()->UseRealTime();
      if (contest.row.metric == Metric::recorded) {
        entry->Iterations(1);
      } else {
        entry->MinTime(contest.row.min_seconds);
      }
    }
  }

  void play(const Slot& slot, benchmark::State& state) {
    Match& match = *slot.match;
    Trial trial{state, match.threads};
    std::string failure;
    try {
      match.contest->contestants[slot.contestant].play(trial);
      if (!trial.passed()) failure = "wrong or unchecked result";
    } catch (const std::exception& error) {
      failure = std::string{"threw "} + error.what();
    }
    recorded_ = trial.figures();
    for (const Figure& figure : recorded_) state.counters[figure.label] = figure.seconds;
    state.counters["items"] = match.contest->row.items;
    state.SetLabel(metric_key(match.contest->row));
    if (failure.empty()) return;
    state.SkipWithError(failure.c_str());
    match.scores[slot.contestant].failure = failure;
    failed_ = true;
  }

  // The JSON member that holds the row's figure.
  [[nodiscard]] std::string metric_key(const Row& row) const {
    if (row.metric == Metric::recorded && !recorded_.empty()) return recorded_.front().label;
    return row.metric == Metric::cpu ? "cpu_time" : "real_time";
  }

  static std::vector<Figure> with_metric(const Row& row, const Run& run, std::vector<Figure> figures) {
    if (row.metric == Metric::recorded) return figures;
    const double total = row.metric == Metric::cpu ? run.cpu_accumulated_time : run.real_accumulated_time;
    figures.insert(figures.begin(), {"", total / static_cast<double>(run.iterations) / row.items});
    return figures;
  }

  void announce() const {
    if (show_progress_)
      std::fprintf(stderr, "[%zu/%zu] %s", played_ + 1, slots_.size(), slots_[played_].name.c_str());
    let_workers_park();
  }

  Table table_;
  std::deque<Match> matches_;
  std::deque<Slot> slots_;
  std::size_t played_ = 0;
  std::vector<Figure> recorded_;  // by the turn in play
  bool show_progress_ = isatty(STDERR_FILENO) != 0;
  bool failed_ = false;
};

int run(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  const std::vector<Contest> selected = select_contests(options);
  if (options.list) {
    for (const Contest& contest : selected) std::puts(contest.row.name.c_str());
    return 0;
  }

  std::string output_flag = "--benchmark_out=" + options.json;
  std::vector<char*> flags{argv[0], output_flag.data()};
  int flag_count = static_cast<int>(flags.size());
  benchmark::Initialize(&flag_count, flags.data());
  benchmark::AddCustomContext("versions", versions());

  Tournament tournament{selected, options.rounds};
  benchmark::RunSpecifiedBenchmarks(&tournament);
  benchmark::Shutdown();
  return tournament.failed() ? 1 : 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try { return bench::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 2;
}
