// Prints results as a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/row.hpp"

namespace bench {

/// What one turn measured.
struct Sample {
  std::vector<Figure> figures;  ///< the row's own metric first
  double busy_cores = 0;        ///< CPU time over wall time
};

/// One contestant's turns at one row and thread count.
struct Score {
  std::string_view contestant;
  std::vector<Sample> samples{};
  std::string failure{};  ///< empty if every turn passed
};

class Table {
 public:
  /// Prints the machine, the versions and the column heads.
  Table(const std::vector<Contest>& contests, int rounds);

  void print(const Row& row, int threads, const std::vector<Score>& scores);
  void print_footer() const;

 private:
  struct Tally {
    int met = 0;
    int judged = 0;
  };

  int name_width_ = 24;
  Tally musts_;
  Tally goals_;
};

}  // namespace bench
