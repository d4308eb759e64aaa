#pragma once

#include <chrono>
#include <filch/detail/worker.hpp>
#include <optional>

#include "errand.hpp"

namespace filch::detail {

/// One search of the other deques, by an idle worker or by a waiter.
class Thief {
 public:
  /// `awaited` is the cell or scope that the worker waits for, if it does; `lead` is where to look first.
  Thief(Worker& worker, const void* awaited, Worker* lead = nullptr) noexcept
      : worker_(worker), awaited_(awaited), lead_(lead) {}

  /// Looks once, when the search is `elapsed` old. If it returns true, `run` must follow.
  bool try_steal(std::chrono::nanoseconds elapsed) noexcept;

  /// Takes one task from `victim` at once, if there is one.
  bool try_steal_one(Worker& victim) noexcept { return take(victim, victim.offer(), 1); }

  /// Takes the newest task of the worker's own deque, if there is one.
  bool try_take_newest() noexcept;

  /// Takes one task that an outside caller has left behind, if it comes across one.
  bool try_relieve_guest() noexcept;

  /// Runs the haul, and up to `budget` more tasks of the same scope from the worker's own deque.
  void run(std::size_t budget) noexcept;

  /// Whether it has seen work that it will be able to take shortly.
  [[nodiscard]] bool is_waiting() const noexcept { return victim_ != nullptr || force_at_.count() != 0; }

 private:
  void force_hidden() noexcept;
  void choose_victim(std::chrono::nanoseconds elapsed) noexcept;
  [[nodiscard]] std::chrono::nanoseconds delay() const noexcept;
  bool take(Worker& victim, Offer offer, std::size_t most) noexcept;
  std::size_t random_below(std::size_t bound) noexcept;

  Worker& worker_;
  const void* awaited_;
  Worker* lead_;
  int backoff_ = 0;
  bool follows_lead_ = true;

  Worker* victim_ = nullptr;
  Offer offer_;
  std::chrono::nanoseconds ripe_at_{};
  std::chrono::nanoseconds force_at_{};

  std::optional<std::chrono::steady_clock::time_point> stolen_at_;
  Haul haul_;
  Errand errand_;
};

}  // namespace filch::detail
