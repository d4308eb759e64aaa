#include "harness/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <optional>

#include "harness/runtimes.hpp"

namespace bench {
namespace {

struct Summary {
  double median = 0;
  double spread = 0;  // the median distance from the median, as a fraction of it
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

template <class Read>
Summary summarise(const Score& score, Read read) {
  std::vector<double> values;
  values.reserve(score.samples.size());
  for (const Sample& sample : score.samples) values.push_back(read(sample));
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return {middle, middle > 0 ? median(values) / middle : 0};
}

// Nothing for a contestant that failed, or did not record that figure.
std::optional<Summary> summarise_figure(const Score& score, std::size_t figure) {
  if (!score.failure.empty() || figure >= score.samples.front().figures.size()) return {};
  return summarise(score, [&](const Sample& sample) { return sample.figures.at(figure).seconds; });
}

template <class... Values>
std::string format(const char* pattern, Values... values) {
  std::array<char, 128> text{};
  std::snprintf(text.data(), text.size(), pattern, values...);
  return text.data();
}

std::string three_digits(double value) { return format("%.*f", value < 10 ? 2 : int{value < 100}, value); }

std::string format_time(double seconds) {
  if (seconds >= 1) return three_digits(seconds) + " s ";
  if (seconds >= 1e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds >= 1e-6) return three_digits(seconds * 1e6) + " us";
  return three_digits(seconds * 1e9) + " ns";
}

std::string cpu_model() {
  std::ifstream info{"/proc/cpuinfo"};
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unnamed CPU";
}

void print_line(int name_width, const std::array<std::string, 9>& cell) {
  std::string line(static_cast<std::size_t>(name_width) + 1, ' ');
  line.replace(0, cell[0].size(), cell[0]);
  line += format("%7s  %-10s %9s %6s %5s %7s  %-13s %s", cell[1].c_str(), cell[2].c_str(), cell[3].c_str(),
                 cell[4].c_str(), cell[5].c_str(), cell[6].c_str(), cell[7].c_str(), cell[8].c_str());
  line.erase(line.find_last_not_of(' ') + 1);
  std::puts(line.c_str());
}

bool meets(const Target& target, Summary ours, Summary peer) {
  const double noise = target.ratio == 1 ? ours.spread + peer.spread : 0;
  return peer.median / ours.median * (1 + noise) >= target.ratio;
}

}  // namespace

Table::Table(const std::vector<Contest>& contests, int rounds) {
  for (const Contest& contest : contests) {
    name_width_ = std::max(name_width_, static_cast<int>(contest.row.name.size()));
  }
  std::printf("%s, %d cores available; medians of %d rounds\n%s\n\n", cpu_model().c_str(), default_threads(),
              rounds, versions().c_str());
  print_line(name_width_,
             {"workload", "threads", "contestant", "median", "spread", "CPU", "ratio", "must", "goal"});
}

void Table::print(const Row& row, int threads, const std::vector<Score>& scores) {
  std::array<std::string, 9> cell{row.name, std::to_string(threads)};
  const auto emit = [&] { print_line(name_width_, std::exchange(cell, {})); };
  const auto filch = std::ranges::find(scores, Filch::name, &Score::contestant);

  std::size_t figures = 0;
  for (const Score& score : scores) {
    if (score.failure.empty()) {
      figures = std::max(figures, score.samples.front().figures.size());
    } else {
      std::printf("%s: %s FAILED: %s\n", row.name.c_str(), std::string{score.contestant}.c_str(),
                  score.failure.c_str());
    }
  }

  for (std::size_t figure = 0; figure < figures; ++figure) {
    const auto ours = filch == scores.end() ? std::nullopt : summarise_figure(*filch, figure);
    bool labelled = false;
    for (const Score& score : scores) {
      const auto theirs = summarise_figure(score, figure);
      if (!theirs) continue;
      if (const std::string& label = score.samples.front().figures[figure].label;
          !label.empty() && !std::exchange(labelled, true)) {
        if (!cell[0].empty()) emit();
        cell[0] = "  " + label;
      }
      const auto judge = [&](const Target& target, Tally& tally) -> std::string {
        if (figure != 0 || target.peer != score.contestant) return {};
        const bool met = meets(target, *ours, *theirs);
        ++tally.judged;
        tally.met += int{met};
        return format("%.3gx %s", target.ratio, met ? "met" : "MISSED");
      };
      cell[2] = score.contestant;
      cell[3] = format_time(theirs->median);
      cell[4] = format("%.0f%%", theirs->spread * 100);
      cell[5] =
          format("%.1f", summarise(score, [](const Sample& sample) { return sample.busy_cores; }).median);
      if (ours && score.contestant != Filch::name) {
        cell[6] = three_digits(theirs->median / ours->median) + "x";
        cell[7] = judge(row.must, musts_);
        cell[8] = judge(row.goal, goals_);
      }
      emit();
    }
  }
  std::fflush(stdout);
}

void Table::print_footer() const {
  std::printf(
      "\nratio: that contestant's figure over filch's, so above 1x filch is ahead. CPU: cores kept busy.\n"
      "spread: the median distance of a round from the median. Targets are set for 2 threads on 2 cores.\n"
      "Met %d of %d musts and %d of %d goals.\n",
      musts_.met, musts_.judged, goals_.met, goals_.judged);
}

}  // namespace bench
