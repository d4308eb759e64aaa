// Stands in for runtime/filch/detail/probe.hpp. Probes decide nothing, and would only multiply the
// executions.
#pragma once

#include <filch/detail/ledger.hpp>

namespace filch::detail {

inline void count_activity(Counter /*counter*/) noexcept {}

class Probe {
 public:
  enum class Work : std::uint8_t { task, forks };
  struct Ignored {
    explicit Ignored(const auto&... /*arguments*/) {}
  };
  using Detour = Ignored;
  using Run = Ignored;
  using Sleep = Ignored;
  using Presence = Ignored;

  explicit Probe(const auto&... /*arguments*/) {}
  static bool is_on() { return false; }
  static void on_task() {}
  static void on_idle() {}
  void on_submit(const auto&... /*arguments*/) {}
  void on_timer(const auto&... /*arguments*/) {}
  void on_take(const auto&... /*arguments*/) {}
};

}  // namespace filch::detail
