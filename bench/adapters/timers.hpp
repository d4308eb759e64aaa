// Timers on a pool of threads, for each runtime that has them.
#pragma once

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <chrono>
#include <deque>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <thread>
#include <vector>

#include "harness/runtimes.hpp"

namespace bench {

template <class Runtime>
class Timers;

template <>
class Timers<FilchExecutor> {
 public:
  /// What it takes to cancel a timer.
  using Handles = std::vector<filch::ScheduledFuture<void>>;

  explicit Timers(int threads) : pool_({.core_threads = threads, .max_pending = 20'000'000}) {}

  void execute(auto f) { pool_.execute(f); }
  void schedule(Handles& handles, std::chrono::nanoseconds delay, auto f) {
    handles.push_back(pool_.schedule(delay, f));
  }
  /// For a timer that nobody will cancel. A runtime that must keep it alive does so in `handles`.
  void fire_at(Handles& /*handles*/, std::chrono::steady_clock::time_point time, auto f) {
    pool_.schedule_at(time, f);
  }
  void repeat(std::chrono::steady_clock::time_point first, std::chrono::nanoseconds period, auto f) {
    pool_.schedule_at_fixed_rate(first - std::chrono::steady_clock::now(), period, f).detach();
  }

 private:
  filch::ScheduledThreadPoolExecutor pool_;
};

template <>
class Timers<Asio> {
 public:
  using Handles = std::vector<asio::steady_timer>;

  explicit Timers(int threads) : context_(threads) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { context_.run(); });
  }
  Timers(const Timers&) = delete;
  Timers& operator=(const Timers&) = delete;
  ~Timers() {
    context_.stop();
    for (std::thread& thread : threads_) thread.join();
  }

  void execute(auto f) { asio::post(context_, f); }
  void schedule(Handles& handles, auto when, auto f) {
    handles.emplace_back(context_, when).async_wait([f](const asio::error_code& error) {
      if (!error) f();
    });
  }
  void fire_at(Handles& handles, std::chrono::steady_clock::time_point time, auto f) {
    schedule(handles, time, f);
  }
  void repeat(std::chrono::steady_clock::time_point first, std::chrono::nanoseconds period, auto f) {
    await(repeating_.emplace_back(context_, first), period, f);
  }

 private:
  template <class F>
  static void await(asio::steady_timer& timer, std::chrono::nanoseconds period, F f) {
    timer.async_wait([&timer, period, f](const asio::error_code& error) mutable {
      if (error) return;
      f();
      timer.expires_at(timer.expiry() + period);
      await(timer, period, f);
    });
  }

  asio::io_context context_;
  asio::executor_work_guard<asio::io_context::executor_type> work_{context_.get_executor()};
  std::deque<asio::steady_timer> repeating_;
  std::vector<std::thread> threads_;
};

}  // namespace bench
