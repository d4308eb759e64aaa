#include "harness/options.hpp"

#include <getopt.h>
#include <regex.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "harness/runtimes.hpp"

namespace bench {
namespace {

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> parts;
  std::istringstream stream{list};
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

int parse_count(const std::string& option, const std::string& text) {
  int count = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1) {
    throw std::invalid_argument(option + " needs a positive whole number, not '" + text + "'");
  }
  return count;
}

}  // namespace

Options parse_options(int argc, char** argv) {
  static constexpr std::array<option, 7> known{{{"all", no_argument, nullptr, 'a'},
                                                {"list", no_argument, nullptr, 'l'},
                                                {"threads", required_argument, nullptr, 't'},
                                                {"rounds", required_argument, nullptr, 'r'},
                                                {"only", required_argument, nullptr, 'o'},
                                                {"json", required_argument, nullptr, 'j'},
                                                {}}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "", known.data(), nullptr)) != -1;) {
    switch (key) {
      case 'a':
        options.all = true;
        break;
      case 'l':
        options.list = true;
        break;
      case 'r':
        options.rounds = parse_count("--rounds", optarg);
        break;
      case 'o':
        options.contestants = split_at_commas(optarg);
        break;
      case 'j':
        options.json = optarg;
        break;
      case 't':
        for (const auto& count : split_at_commas(optarg))
          options.threads.push_back(parse_count("--threads", count));
        break;
      default:
        throw std::invalid_argument("bench/run --help lists the options");
    }
  }
  if (argc - optind > 1) throw std::invalid_argument("give one filter, such as 'fib|queens'");
  if (optind < argc) options.filter = argv[optind];
  if (options.threads.empty()) options.threads = {default_threads()};
  return options;
}

std::vector<Contest> select_contests(const Options& options) {
  regex_t pattern;
  if (regcomp(&pattern, options.filter.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw std::invalid_argument("the filter '" + options.filter + "' is not a regular expression");
  }
  const std::unique_ptr<regex_t, void (*)(regex_t*)> free_pattern{&pattern, regfree};

  std::vector<Contest> selected;
  for (Contest contest : contests()) {
    if (contest.row.extra && !options.all && options.filter.empty()) continue;
    if (regexec(&pattern, contest.row.name.c_str(), 0, nullptr, 0) != 0) continue;
    std::erase_if(contest.contestants, [&](const Contestant& contestant) {
      return !options.contestants.empty() && std::ranges::count(options.contestants, contestant.name) == 0;
    });
    if (contest.row.threads.empty()) contest.row.threads = options.threads;
    if (!contest.contestants.empty()) selected.push_back(std::move(contest));
  }
  if (selected.empty())
    throw std::invalid_argument("no row and contestant match; --all --list names the rows");
  return selected;
}

}  // namespace bench
