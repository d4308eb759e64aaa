#pragma once

#include <concepts>
#include <filch/detail/joined.hpp>
#include <filch/detail/usage.hpp>

namespace filch {

/// What can be forked: a callable that takes nothing.
template <class F>
concept Forkable = std::invocable<std::remove_reference_t<F>&>;

namespace detail {

template <class F>
[[gnu::noinline]] Cell* fork_as_guest(Stored<F> closure) {
  const Seat seat(common_core(), Seat::Purpose::push);
  return seat.worker().fork(std::move(closure), joined_ops<F>);
}

template <class Result>
[[gnu::noinline]] void join_at_scope_exit(Cell* cell) {
  ForkJoinCore& pool = static_cast<Worker&>(Deque::of(*cell)).pool();
  try {
    const FreshStart fresh_start;
    join_slowly<Result>(cell);
  } catch (...) {
    throw_unless_unwinding(pool, std::current_exception());
  }
}

}  // namespace detail

/// A callable that may be running in parallel. It can be moved, and must not outlive its pool. It counts as
/// part of the task that made it: while that task runs, a thread that waits for it may run the fork too.
template <class F>
class [[nodiscard("dropping it joins at once; keep it, or use a TaskGroup")]] Fork {
 public:
  using Result = std::remove_cvref_t<std::invoke_result_t<F&>>;

  Fork(Fork&& other) noexcept : cell_(std::exchange(other.cell_, nullptr)) {}
  /// Joins the fork that this one held.
  Fork& operator=(Fork other) noexcept {
    std::swap(cell_, other.cell_);
    return *this;
  }

  /// Joins if nobody has. It rethrows a failure, or hands it to `on_error` if an exception is on its way
  /// already.
  [[gnu::always_inline]] ~Fork() noexcept(false) {
    if (cell_ != nullptr) detail::join_at_scope_exit<detail::Yield<F>>(cell_);
  }

  [[nodiscard]] bool joinable() const noexcept { return cell_ != nullptr; }

  /// Runs the callable unless another thread has started it, and returns its result or rethrows its
  /// exception.
  [[gnu::always_inline]] Result join() {
    detail::Cell* cell = std::exchange(cell_, nullptr);
    if (cell == nullptr) detail::throw_joined_twice();
    detail::Worker* worker = detail::current_worker;
    if (__builtin_expect(worker != nullptr, true) && worker->pop(cell)) [[likely]] {
      detail::Stored<F> closure = cell->take<detail::Stored<F>>();
      return detail::contents<F>(closure)();
    }
    return static_cast<Result>(detail::join_slowly<detail::Yield<F>>(cell));
  }

 private:
  template <Forkable G>
  friend Fork<std::decay_t<G>> fork(G&& f);

  explicit Fork(detail::Cell* cell) noexcept : cell_(cell) {}

  detail::Cell* cell_;
};

/// Lets another thread start `f` while this one goes on. A callable of up to 48 bytes needs no allocation.
template <Forkable G>
[[gnu::always_inline]] inline Fork<std::decay_t<G>> fork(G&& f) {
  using F = std::decay_t<G>;
  auto&& closure = detail::storable<G>(f);
  detail::Worker* worker = detail::current_worker;
  if (worker == nullptr) [[unlikely]] {
    return Fork<F>(detail::fork_as_guest<F>(std::move(closure)));
  }
  return Fork<F>(worker->fork(std::move(closure), detail::joined_ops<F>));
}

FILCH_USAGE(fork, "takes f(); capture any arguments");

}  // namespace filch
