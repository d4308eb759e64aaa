// The timers that a pool's own threads are waiting for, in the middle of a task. The pool's lock guards it.
#pragma once

#include <filch/detail/waiter.hpp>
#include <map>
#include <thread>

#include "time_source.hpp"

namespace filch::detail {

class Watchlist {
 public:
  /// What cannot go on until the clock does.
  struct Stall {
    std::size_t threads = 0;
    std::size_t runs = 0;
    std::chrono::nanoseconds until = end_of_time;  ///< On the steady clock.
  };

  [[nodiscard]] bool empty() const noexcept { return by_thread_.empty(); }

  /// The calling thread, which is inside `runs` timers' runs, waits for the queued `timer`.
  void add(FutureState& timer, Ref<Mailbox> mailbox, std::size_t runs);

  /// Tells the waiters of `timer` to ask about it again.
  void notify(FutureState& timer) noexcept;
  /// Does so for every timer that is due.
  void notify_due(const TimeSource& time) noexcept;

  /// `timer` has left the queue.
  void remove(FutureState& timer) noexcept;
  /// The calling thread waits for nothing any more.
  void remove_this_thread() noexcept { by_thread_.erase(std::this_thread::get_id()); }

  [[nodiscard]] Stall stall(const TimeSource& time) const noexcept;

 private:
  struct Watch {
    Ref<Mailbox> mailbox;
    std::size_t runs;
  };
  std::map<std::thread::id, std::multimap<FutureState*, Watch>> by_thread_;
};

}  // namespace filch::detail
