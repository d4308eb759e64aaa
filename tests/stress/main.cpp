// Usage: stress [SECONDS [SEED]]
// Drives all three pools together in rounds, each with its own seed, options and thread count, and checks
// what became of every task. A failure names the seed to start from; the threads' timing does not repeat.
#include <unistd.h>

#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstring>
#include <string>
#include <thread>

#include "world.hpp"

namespace {

constexpr unsigned longest_round_seconds = 60;

void report_hanging_round(int /*signal*/) {
  for (const char* part : std::array<const char*, 3>{"HANG with ", stress::round_label, "\n"}) {
    if (write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  std::abort();
}

std::uint64_t play_round(std::uint64_t seed) {
  std::snprintf(stress::round_label, sizeof stress::round_label, "seed %" PRIu64, seed);
  alarm(longest_round_seconds);
  stress::Random random(seed);
  stress::World world(random, random.one_in(3) ? 20 : 1500);
  {
    std::vector<std::jthread> drivers;
    for (int count = 1 + random.below(5); count > 0; --count) {
      drivers.emplace_back(stress::drive, std::ref(world), random.next());
    }
  }
  return world.close(random);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::chrono::duration<double> length(argc > 1 ? std::stod(argv[1]) : 3);
  const std::uint64_t first_seed = argc > 2 ? std::stoull(argv[2]) : 1;
  std::signal(SIGALRM, report_hanging_round);
  const auto start = std::chrono::steady_clock::now();
  std::uint64_t rounds = 0;
  std::uint64_t tasks = 0;
  do {
    tasks += play_round(first_seed + rounds++);
  } while (std::chrono::steady_clock::now() - start < length);
  std::printf("%" PRIu64 " tasks in %" PRIu64 " rounds from seed %" PRIu64 ", all accounted for\n", tasks,
              rounds, first_seed);
} catch (const std::invalid_argument& error) {
  std::fprintf(stderr, "Usage: stress [SECONDS [SEED]] (%s)\n", error.what());
  return 2;
}
