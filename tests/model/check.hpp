// How a model check is written.
#pragma once

#include <filch/detail/sync.hpp>
#include <utility>
#include <vector>

namespace model {

/// A scenario that must be right in every execution, and must go wrong under each of the weakenings.
/// Defining one at namespace scope registers it.
struct Check {
  Check(const char* title, void (*body)(), std::uint64_t count, std::vector<Weakening> needed = {})
      : name(title), scenario(body), executions(count), weakenings(std::move(needed)) {
    *last = this;
    last = &next;
  }

  static inline constinit Check* first = nullptr;
  static inline constinit Check** last = &first;

  const char* name;
  void (*scenario)();
  std::uint64_t executions;
  std::vector<Weakening> weakenings;
  Check* next = nullptr;
};

inline void expect(bool holds, Site site = Site::current()) {
  if (!holds) fail("wrong result", site);
}

/// Runs `body` beside the caller. The destructor joins.
template <class Body>
class Thread {
 public:
  explicit Thread(Body body) : body_(std::move(body)), number_(start_thread(enter, &body_)) {
    expect(number_ >= 0);
  }
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() { join_thread(number_); }

 private:
  static void* enter(void* body) { return (*static_cast<Body*>(body))(), nullptr; }
  Body body_;
  int number_;
};

/// Calls each body on a thread of its own, the last on the caller's.
template <class Body, class... Rest>
void in_parallel(Body body, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    body();
  } else {
    const Thread thread(std::move(body));
    in_parallel(std::move(rest)...);
  }
}

/// Like std::latch, it blocks without telling filch.
class Latch {
 public:
  explicit Latch(std::uint32_t count = 1) : count_(count) {}

  void count_down() {
    if (count_.fetch_sub(1, std::memory_order_release) == 1) filch::detail::futex_wake_all(count_);
  }
  void wait() {
    while (const std::uint32_t count = count_.load(std::memory_order_acquire))
      filch::detail::futex_wait(count_, count);
  }

 private:
  filch::detail::Futex count_;
};

}  // namespace model
