#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace filch::detail {

inline std::int64_t steady_nanoseconds() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One entry of a timeline. It is stored with its text right after it.
struct Event {
  enum class Kind : std::uint8_t {
    thread,  ///< The text is the thread's name.
    task,    ///< This and the next three begin a slice.
    forks,
    named,
    sleep,
    end,
    steal,
    queue,  ///< The value is its depth.
    timer,  ///< The value is its lateness.
  };

  std::int64_t time;
  std::int64_t value;
  int thread;
  std::uint16_t text_size;
  Kind kind;
};

/// Adds an event of the calling thread to every timeline that is being recorded.
void record(Event::Kind kind, std::string_view text = {}, std::int64_t value = 0) noexcept;

/// The events of the threads that share one lock, in each thread's order.
struct EventLog {
  /// Calls `visit(event, text)` for each.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::string_view rest : blocks) {
      for (Event event{}; !rest.empty(); rest.remove_prefix(sizeof event + event.text_size)) {
        std::memcpy(&event, rest.data(), sizeof event);
        visit(event, rest.substr(sizeof event, event.text_size));
      }
    }
  }

  std::vector<std::string> blocks;
  std::uint64_t dropped = 0;
  std::int64_t ended_at = 0;  ///< When it first dropped an event, or else when it was stopped.
};

/// Collects one timeline at a time. Recorders are never destroyed, as any thread may be about to add to one.
class Recorder {
 public:
  enum class Owner : std::uint8_t { program, environment };
  static constexpr std::size_t block_size = 4096;
  static constexpr std::size_t longest_text = 256;
  using Logs = std::array<EventLog, 64>;

  static Recorder& of(Owner owner);

  /// Throws std::logic_error if it is recording already.
  void start(std::int64_t max_bytes);
  Logs stop() noexcept;

  void add(const Event& event, std::string_view text) noexcept;

 private:
  // Not filch's Mutex, whose sleeps are themselves recorded.
  struct alignas(128) Shard {
    std::mutex mutex;
    EventLog log;
  };

  bool make_room(EventLog& log, std::size_t size) noexcept;

  std::atomic<bool> is_on_{false};
  std::atomic<std::int64_t> blocks_left_{0};
  std::atomic<std::uint32_t> fork_generation_{0};
  std::array<Shard, std::tuple_size_v<Logs>> shards_;
};

}  // namespace filch::detail
