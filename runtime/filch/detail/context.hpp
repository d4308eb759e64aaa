// Which pools the calling thread works for. Every wait goes through this, so futures know no kind of pool.
#pragma once

namespace filch::detail {

class Context;
class PoolCore;
class Tally;

/// The calling thread's innermost context, or null.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Context* current_context;

/// While one is alive, its thread works for `pool`. Contexts nest, as when a task calls into another pool.
class Context {
 public:
  /// `tally` is the thread's own counters in that pool, if it has any.
  explicit Context(PoolCore& pool, Tally* tally = nullptr) noexcept
      : pool_(pool), tally_(tally), outer_(current_context) {
    current_context = this;
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() { current_context = outer_; }

  /// The calling thread's innermost context in `pool`, or null.
  static Context* in(const PoolCore* pool) noexcept {
    Context* context = current_context;
    while (context != nullptr && &context->pool_ != pool) context = context->outer_;
    return context;
  }

  [[nodiscard]] PoolCore& pool() const noexcept { return pool_; }
  [[nodiscard]] Tally* tally() const noexcept { return tally_; }

 protected:
  /// The thread is about to sleep in the middle of a task, and has woken again. The calls may nest.
  virtual void on_block() noexcept {}
  virtual void on_resume() noexcept {}

 private:
  friend class BlockedRegion;
  PoolCore& pool_;
  Tally* tally_;
  Context* outer_;
};

/// Surrounds a sleep in the middle of a task, so that the thread's pools can cover for it.
class BlockedRegion {
 public:
  BlockedRegion() noexcept {
    for (Context* context = current_context; context != nullptr; context = context->outer_)
      context->on_block();
  }
  BlockedRegion(const BlockedRegion&) = delete;
  BlockedRegion& operator=(const BlockedRegion&) = delete;
  ~BlockedRegion() {
    for (Context* context = current_context; context != nullptr; context = context->outer_)
      context->on_resume();
  }
};

}  // namespace filch::detail
