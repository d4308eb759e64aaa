#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <exception>
#include <filch/detail/blocks.hpp>
#include <filch/detail/prefetch.hpp>
#include <new>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace filch {
namespace detail {

class FutureState;
struct TaskAccess;

template <class F>
concept TakesStopToken = !std::invocable<F&> && std::invocable<F&, std::stop_token>;

/// Calls `f`, with `stop` if it takes a token.
template <class F>
  requires std::invocable<F&> || TakesStopToken<F>
decltype(auto) call(F& f, const std::stop_token& stop) {
  if constexpr (TakesStopToken<F>) {
    return f(std::stop_token(stop));
  } else {
    return f();
  }
}

/// What calling a stored F gives; a reference is returned as a copy.
template <class F>
using ResultOf = std::remove_cvref_t<decltype(call(std::declval<std::decay_t<F>&>(), {}))>;

/// A base for a task's callable that must learn why it is dropped: it has `refuse(std::exception_ptr)`.
struct Refusable {};

}  // namespace detail

/// What a pool can run: a callable that takes nothing, or a std::stop_token.
template <class F>
concept Runnable = (std::invocable<std::decay_t<F>&> || detail::TakesStopToken<std::decay_t<F>>) &&
                   std::constructible_from<std::decay_t<F>, F>;

/// A move-only `void()` callable. One of up to `inline_size` bytes whose move cannot throw needs no
/// allocation. Running a task from `submit` completes its future; destroying it unrun cancels the future.
class Task {
 public:
  static constexpr std::size_t inline_size = 40;

  Task() noexcept = default;

  template <class F>
    requires(!std::same_as<std::remove_cvref_t<F>, Task> && Runnable<F>)
  Task(F&& f) {
    using Callable = std::decay_t<F>;
    if constexpr (std::is_pointer_v<std::remove_reference_t<F>>) {
      if (f == nullptr) return;
    }
    if constexpr (fits<Callable>) {
      ::new (storage_) Callable(std::forward<F>(f));
      ops_ = &ops_for<Callable>;
    } else {
      ::new (storage_) Boxed<Callable>(new typename Boxed<Callable>::Box(std::in_place, std::forward<F>(f)));
      ops_ = &ops_for<Boxed<Callable>>;
    }
  }

  Task(Task&& other) noexcept { take(other); }
  [[gnu::always_inline]] Task& operator=(Task&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }
  ~Task() { reset(); }

  explicit operator bool() const noexcept { return ops_ != nullptr; }

  /// Runs the callable. Throws std::bad_function_call if there is none.
  void operator()();

 private:
  friend struct detail::TaskAccess;

  struct Ops {
    void (*invoke)(void* self, const std::stop_token& stop);
    void (*relocate)(void* from, void* to) noexcept;                     // Null: copy the bytes.
    void (*destroy)(void* self) noexcept;                                // Null: nothing to do.
    void (*refuse)(void* self, const std::exception_ptr& why) noexcept;  // Null: nobody to tell.
    std::size_t bytes_pointed_to;  // Not 0 if it is a pointer to memory that running it will need.
  };

  template <class F>
  struct Boxed {
    using relocates_bitwise = void;
    struct Box final : detail::InBlock<Box> {
      template <class G>
      Box(std::in_place_t /*tag*/, G&& g) : f(std::forward<G>(g)) {}
      F f;
    };
    static constexpr std::size_t bytes_pointed_to = sizeof(F);
    explicit Boxed(Box* owned) : box(owned) {}
    Boxed(Boxed&& other) noexcept : box(std::exchange(other.box, nullptr)) {}
    ~Boxed() { delete box; }
    void operator()(const std::stop_token& stop) { static_cast<void>(detail::call(box->f, stop)); }
    Box* box;
  };

  template <class F>
  static constexpr bool fits = sizeof(F) <= inline_size && alignof(F) <= alignof(std::max_align_t) &&
                               std::is_nothrow_move_constructible_v<F>;

  template <class F>
  static constexpr Ops ops_for = [] {
    Ops ops{};
    ops.invoke = [](void* self, const std::stop_token& stop) {
      static_cast<void>(detail::call(*static_cast<F*>(self), stop));
    };
    if constexpr (!std::is_trivially_copyable_v<F> && !requires { typename F::relocates_bitwise; }) {
      ops.relocate = [](void* from, void* to) noexcept {
        ::new (to) F(std::move(*static_cast<F*>(from)));
        static_cast<F*>(from)->~F();
      };
    }
    if constexpr (!std::is_trivially_destructible_v<F>) {
      ops.destroy = [](void* self) noexcept { static_cast<F*>(self)->~F(); };
    }
    if constexpr (std::is_base_of_v<detail::Refusable, F>) {
      ops.refuse = [](void* self, const std::exception_ptr& why) noexcept {
        static_cast<F*>(self)->refuse(why);
      };
    }
    if constexpr (requires { F::bytes_pointed_to; }) ops.bytes_pointed_to = F::bytes_pointed_to;
    return ops;
  }();

  [[gnu::always_inline]] void take(Task& other) noexcept {
    ops_ = std::exchange(other.ops_, nullptr);
    if (ops_ == nullptr) return;
    if (ops_->relocate != nullptr) [[unlikely]] {
      ops_->relocate(other.storage_, storage_);
    } else {
      // The bytes past a small callable are unset, and copying them is harmless.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#pragma GCC diagnostic ignored "-Wuninitialized"
      std::memcpy(storage_, other.storage_, inline_size);
#pragma GCC diagnostic pop
    }
  }

  void reset() noexcept {
    const Ops* ops = std::exchange(ops_, nullptr);
    if (ops != nullptr && ops->destroy != nullptr) ops->destroy(storage_);
  }

  alignas(std::max_align_t) std::byte storage_[inline_size];
  const Ops* ops_ = nullptr;
};

namespace detail {

/// A task as plain bytes, which queues can copy.
struct alignas(Task) TaskBytes {
  std::byte bytes[sizeof(Task)];
};

/// What the pools do with a task beyond its public interface.
struct TaskAccess {
  /// A task that runs `job` and holds a reference to it.
  static Task of(FutureState& job) noexcept;

  /// The same, taking over a reference that the caller holds.
  static Task adopt(FutureState& job) noexcept;

  /// The future state behind a task from `of`, else null.
  static FutureState* job(const Task& task) noexcept {
    return task.ops_ == &job_ops ? *std::launder(reinterpret_cast<FutureState* const*>(task.storage_))
                                 : nullptr;
  }

  /// The callable of a task that was made from a small F, else null.
  template <class F>
  static F* target(Task& task) noexcept {
    return task.ops_ == &Task::ops_for<F> ? std::launder(reinterpret_cast<F*>(task.storage_)) : nullptr;
  }

  /// The bytes of a task whose move runs no user code. They own it once it is disowned, until `revive`.
  static TaskBytes bytes_of(const Task& task) noexcept {
    TaskBytes bytes;
    std::memcpy(&bytes, static_cast<const void*>(&task), sizeof bytes);
    return bytes;
  }
  static void revive(const TaskBytes& bytes, Task& empty) noexcept {
    std::memcpy(static_cast<void*>(&empty), &bytes, sizeof bytes);
  }

  /// Starts fetching what a task that will soon run keeps elsewhere.
  static void prefetch(const TaskBytes& bytes) noexcept {
    const Task::Ops* ops = nullptr;
    const void* elsewhere = nullptr;
    std::memcpy(static_cast<void*>(&ops), bytes.bytes + offsetof(Task, ops_), sizeof(void*));
    if (ops->bytes_pointed_to == 0) return;
    std::memcpy(static_cast<void*>(&elsewhere), bytes.bytes, sizeof(void*));
    prefetch_for_write(elsewhere, ops->bytes_pointed_to);
  }

  /// Empties a task without destroying its callable. For one from `of`, the caller takes over the reference.
  static void disown(Task& task) noexcept { task.ops_ = nullptr; }

  static void invoke(Task& task, const std::stop_token& stop) { task.ops_->invoke(task.storage_, stop); }
  static void reset(Task& task) noexcept { task.reset(); }

  /// Whether moving the task runs user code, which must not happen under a lock.
  static bool move_runs_user_code(const Task& task) noexcept { return task.ops_->relocate != nullptr; }

  /// Whether a future or a coroutine learns what becomes of the task.
  static bool is_awaited(const Task& task) noexcept {
    return job(task) != nullptr || (task.ops_ != nullptr && task.ops_->refuse != nullptr);
  }

  /// Destroys the task unrun. Whoever waits for it gets `why`; returns false if nobody does.
  /// Keep no copy of `why`: TSan cannot see an exception's reference count, and would report its release.
  static bool refuse(Task& task, std::exception_ptr why) noexcept;

 private:
  static const Task::Ops job_ops;
};

}  // namespace detail
}  // namespace filch
