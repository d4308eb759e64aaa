// What the parts of the machine share. They are one translation unit, machine.cpp, as Relacy needs.
#pragma once

#include <cstdio>
#include <cstring>
#include <relacy/context.hpp>
// These need the one above.
#include <relacy/atomic.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/var.hpp>

#include "machine.hpp"

namespace model {

inline rl::thread_info_base& self() { return *rl::ctx().threadx_; }

/// One exploration's settings, and its current execution.
struct Run {
  void (*scenario)() = nullptr;
  const Weakening* weakening = nullptr;
  bool is_active = false;
  std::uint64_t executions = 0;
  std::uint64_t random = 0;
  const char* fault = nullptr;

  struct Event {
    int thread;
    const char* what;
    const void* address;
    std::uint64_t value;
    Site site;
  };
  static constexpr std::size_t trace_length = 400;
  Event trace[trace_length] = {};
  std::size_t events = 0;
};
inline constinit Run run;

inline void record(const char* what, const void* address, std::uint64_t value, Site site) {
  constexpr std::size_t most_events = 50'000;
  run.trace[run.events++ % Run::trace_length] = {self().index_, what, address, value, site};
  if (run.events == most_events) fail("livelock");
}

inline bool is_weakened(Step step, Site site) {
  return run.weakening != nullptr && run.weakening->step == step &&
         std::strstr(site.function_name(), run.weakening->function) != nullptr;
}

}  // namespace model
