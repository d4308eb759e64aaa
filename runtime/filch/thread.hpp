#pragma once

#include <cstddef>
#include <filch/task.hpp>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace filch {

/// How to start a thread.
struct ThreadSpec {
  /// Cut to Linux's 15 bytes; a trailing "-<number>" is kept.
  std::string name = {};
  /// In bytes; 0 is the system's default.
  std::size_t stack_size = 0;
  /// The CPUs it may run on; empty inherits them (in a factory, from the pool's construction).
  std::vector<int> cpus = {};
  /// From -20 to 19; empty inherits it.
  std::optional<int> nice = {};
};

/// A thread of the operating system. The destructor joins it.
class Thread {
 public:
  Thread() noexcept = default;
  /// Starts `body`. Throws std::invalid_argument for a bad spec and std::system_error if the system refuses;
  /// `body` then never runs.
  Thread(const ThreadSpec& spec, Task body);
  Thread(Thread&& other) noexcept : handle_(std::exchange(other.handle_, std::nullopt)) {}
  Thread& operator=(Thread&& other) noexcept;
  ~Thread() { join(); }

  [[nodiscard]] bool joinable() const noexcept { return handle_.has_value(); }
  /// Waits for the thread to end, if there is one.
  void join() noexcept;
  /// Lets the thread end by itself.
  void detach() noexcept;

 private:
  std::optional<std::thread::native_handle_type> handle_;
};

/// Starts a thread for a pool. The thread that it returns must run `body`. It reports failure by throwing, or
/// by returning an empty Thread.
using ThreadFactory = std::function<Thread(ThreadSpec, Task body)>;

/// The default factory: starts `body` as `spec` says.
Thread start_thread(const ThreadSpec& spec, Task body);

}  // namespace filch
