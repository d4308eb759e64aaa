// The benchmark program's command line, which `bench/run --help` describes.
#pragma once

#include <string>
#include <vector>

#include "harness/row.hpp"

namespace bench {

struct Options {
  std::string filter;
  std::vector<int> threads;
  std::vector<std::string> contestants;  ///< empty for all
  int rounds = 3;
  bool all = false;
  bool list = false;
  std::string json;
};

/// Throws std::invalid_argument naming what is wrong.
Options parse_options(int argc, char** argv);

/// The rows and contestants that `options` ask for. Throws std::invalid_argument if there are none.
std::vector<Contest> select_contests(const Options& options);

}  // namespace bench
