// Usage: model_tests [TIMES [NAME]]
// Runs the checks whose name contains NAME, each for TIMES as many executions as usual.
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "check.hpp"

namespace {

/// A weakened run ends at its first fault, so this costs nothing unless one goes unnoticed.
constexpr std::uint64_t weakened_times = 10;

constexpr const char* step_names[] = {"load", "store", "update", "barrier", "wake"};

bool is_right(const model::Check& check, std::uint64_t times) {
  const model::Verdict verdict = model::explore(check.scenario, check.executions * times, nullptr);
  if (verdict.fault != nullptr) model::print_trace();
  std::printf("%s: %s in %ju executions\n", check.name, verdict.fault != nullptr ? verdict.fault : "right",
              std::uintmax_t{verdict.executions});
  return verdict.fault == nullptr;
}

bool notices(const model::Check& check, const model::Weakening& weakening) {
  const model::Verdict verdict =
      model::explore(check.scenario, check.executions * weakened_times, &weakening);
  std::printf("  with a weaker %s in %s: %s after %ju\n", step_names[static_cast<int>(weakening.step)],
              weakening.function, verdict.fault != nullptr ? verdict.fault : "NOT NOTICED",
              std::uintmax_t{verdict.executions});
  return verdict.fault != nullptr;
}

}  // namespace

int main(int argc, char** argv) {
  const long times = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1;
  if (times < 1 || argc > 3) {
    std::fprintf(stderr, "Usage: %s [TIMES [NAME]], where TIMES is at least 1\n", argv[0]);
    return 2;
  }
  // Each execution frees all that it allocated, and the next one needs it again.
  mallopt(M_TRIM_THRESHOLD, 1 << 28);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);

  int passed = 0;
  int failed = 0;
  for (const model::Check* check = model::Check::first; check != nullptr; check = check->next) {
    if (argc > 2 && std::strstr(check->name, argv[2]) == nullptr) continue;
    if (!is_right(*check, static_cast<std::uint64_t>(times))) {
      ++failed;
      continue;
    }
    ++passed;
    for (const model::Weakening& weakening : check->weakenings)
      ++(notices(*check, weakening) ? passed : failed);
  }
  std::printf("test cases: %d | %d passed | %d failed\n", passed + failed, passed, failed);
  return failed == 0 && passed != 0 ? 0 : 1;
}
