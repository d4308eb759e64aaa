// Threads, as Relacy's fibers: when they switch, how they sleep, and what each keeps to itself.
#pragma once

#include <cxxabi.h>
#include <link.h>
#include <sys/uio.h>

#include <utility>

#include "core.hpp"

namespace model {

/// The program's thread-local variables and the exceptions in flight, which fibers would otherwise share.
class Locals {
 public:
  static bool contains(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(block.iov_base) <
           block.iov_len;
  }

  Locals() {
    std::memcpy(variables_, block.iov_base, block.iov_len);
    std::memcpy(exceptions_, abi::__cxa_get_globals(), sizeof exceptions_);
  }

  void restore() const {
    std::memcpy(block.iov_base, variables_, block.iov_len);
    std::memcpy(static_cast<void*>(abi::__cxa_get_globals()), exceptions_, sizeof exceptions_);
  }

 private:
  static constexpr std::size_t capacity = 512;

  static int find_block(dl_phdr_info* program, std::size_t /*size*/, void* found) {
    for (int i = 0; i < program->dlpi_phnum; ++i) {
      if (program->dlpi_phdr[i].p_type != PT_TLS) continue;
      if (program->dlpi_phdr[i].p_memsz > capacity) std::abort();
      *static_cast<iovec*>(found) = {program->dlpi_tls_data, program->dlpi_phdr[i].p_memsz};
    }
    return 1;
  }

  static inline const iovec block = [] {
    iovec found{};
    dl_iterate_phdr(find_block, &found);
    return found;
  }();

  char variables_[capacity];
  char exceptions_[2 * sizeof(void*)];
};

class Threads {
 public:
  void reset() {
    for (Slot& slot : slots_) ::new (&slot) Slot;
    slots_[0].is_taken = true;
    is_over_ = false;
    // A switch at every step would never let one thread stall while another goes far.
    steps_per_switch_ = 2U << choose(7);
  }

  /// Precedes each step that other threads can see.
  void maybe_switch() {
    const bool is_exposed = std::exchange(slots_[self().index_].is_exposed, false);
    if (choose(is_exposed ? 4 : steps_per_switch_) != 0) return;
    const Locals mine;
    rl::ctx().sched();
    mine.restore();
  }

  /// The calling thread is at a point where a stall is likely to matter.
  void expose() { slots_[self().index_].is_exposed = true; }

  /// False if it timed out.
  bool sleep_on(const void* key, bool is_timed = false, bool may_wake_early = false) {
    const Locals mine;
    Slot& slot = slots_[self().index_];
    slot.sleeps_on = key;
    const rl::unpark_reason reason = rl::ctx().park_current_thread(is_timed, may_wake_early, false, RL_INFO);
    slot.sleeps_on = nullptr;
    mine.restore();
    return reason != rl::unpark_reason_timeout;
  }

  void wake(const void* key, int count = most_threads) {
    const auto first = static_cast<int>(choose(most_threads));
    for (int i = 0; i < most_threads && count != 0; ++i) {
      const int thread = (first + i) % most_threads;
      if (slots_[thread].sleeps_on != key) continue;
      slots_[thread].sleeps_on = nullptr;
      rl::ctx().unpark_thread(thread, false, RL_INFO);
      --count;
    }
  }

  int start(void* (*body)(void*), void* argument) {
    for (int thread = 1; thread < most_threads; ++thread) {
      Slot& slot = slots_[thread];
      if (slot.is_taken || slot.body != nullptr) continue;
      slot.is_taken = true;
      slot.body = body;
      slot.argument = argument;
      slot.handover.release(&self());
      wake(&slot.argument);
      return thread;
    }
    return -1;
  }

  void join(int thread) {
    Slot& slot = slots_[thread];
    while (slot.body != nullptr) sleep_on(&slot.body);
    slot.handover.acquire(&self());
    detach(thread);
  }

  void detach(int thread) { slots_[thread].is_taken = false; }

  /// The life of a fiber in one execution.
  void live(int thread) {
    Slot& slot = slots_[thread];
    if (thread == 0) {
      pristine_.restore();
      run.scenario();
      is_over_ = true;
      for (Slot& idle : slots_) wake(&idle.argument);
    }
    while (slot.body != nullptr || !is_over_) {
      if (slot.body == nullptr) {
        sleep_on(&slot.argument);
        continue;
      }
      pristine_.restore();
      slot.handover.acquire(&self());
      slot.body(slot.argument);
      slot.handover.release(&self());
      slot.body = nullptr;
      wake(&slot.body);
    }
  }

  void leave() const { pristine_.restore(); }

 private:
  struct Slot {
    void* (*body)(void*) = nullptr;  // Null once it has returned.
    void* argument = nullptr;
    const void* sleeps_on = nullptr;
    bool is_taken = false;  // Neither joined nor detached.
    bool is_exposed = false;
    rl::sync_var<most_threads> handover;
  };

  const Locals pristine_;
  Slot slots_[most_threads];
  unsigned steps_per_switch_ = 1;
  bool is_over_ = false;
};

}  // namespace model
