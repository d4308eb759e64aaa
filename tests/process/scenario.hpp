// Tests that need a process of their own. Each passes by exiting with 0.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <support/pools.hpp>

#define EXPECT(...) scenario::expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

namespace scenario {

inline void expect(bool holds, const char* claim, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: false: %s\n", file, line, claim);
  std::_Exit(1);
}

template <class Exception, class F>
bool throws(const F& f) {
  try {
    f();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

inline std::map<std::string, void (*)()> all;

/// Adds a scenario to those that main() can run. meson.build must list its name.
struct Named {
  Named(const char* name, void (*run)()) { all[name] = run; }
};

/// What follows the scenario's name on the command line.
inline char** arguments = nullptr;

inline int seven() { return 7; }

/// Whether forks and submissions on the common pool give the right results.
bool common_pool_works();

}  // namespace scenario
