// Fork/join. Inside a ForkJoinPool these use that pool, and outside any they use the common one.
#pragma once

#include <concepts>
#include <filch/blocking.hpp>
#include <filch/detail/joined.hpp>
#include <filch/detail/usage.hpp>
#include <filch/fork.hpp>
#include <tuple>

namespace filch {
namespace detail {

template <class F, class G>
using Yields = std::tuple<Yield<F>, Yield<G>>;

/// Calls `f` while `sibling` is pending.
template <class F>
[[gnu::always_inline]] inline Yield<F> run_beside(F& f, Cell* sibling) {
  try {
    return yield_of(f);
  } catch (...) {
    abandon_cell(*sibling);
    throw;
  }
}

/// `f` and `g` come from `pass`, so a thief can run a copy of `g` while this thread keeps its own.
template <class F, class G>
[[gnu::always_inline]] inline Yields<F, G> join_on(Worker* worker, F f, G g) {
  Cell* cell = worker->fork(g, joined_ops<G>);
  Yield<F> first = run_beside(f, cell);
  if (__builtin_expect(worker->pop(cell), true) || worker->take_back(*cell)) [[likely]] {
    return {std::move(first), yield_of(g)};
  }
  return {std::move(first), join_slowly<Yield<G>>(cell)};
}

template <class F, class G>
[[gnu::noinline]] Yields<F, G> join_as_guest(F f, G g) {
  const Seat seat(common_core());
  return join_on(&seat.worker(), f, g);
}

template <class F, class G>
[[gnu::always_inline]] inline Yields<F, G> join_two(F f, G g) {
  Worker* worker = current_worker;
  if (worker == nullptr) [[unlikely]] {
    return join_as_guest(f, g);
  }
  return join_on(worker, f, g);
}

/// Thrown for the callables that a failure keeps from starting. That failure is earlier in order, and wins.
struct Skipped {};

template <class F, class... Rest>
std::tuple<Yield<F>, Yield<Rest>...> join_many(Atomic<bool>& has_failed, F& f, Rest&... rest) {
  // Relaxed: a late answer only lets one more callable run.
  if (has_failed.load(std::memory_order_relaxed)) throw Skipped();
  if constexpr (sizeof...(Rest) == 0) {
    return std::tuple<Yield<F>>(yield_of(f));
  } else {
    const auto first = [&] {
      try {
        return std::tuple<Yield<F>>(yield_of(f));
      } catch (...) {
        has_failed.store(true);
        throw;
      }
    };
    auto [head, tail] = join_two(first, [&] { return join_many(has_failed, rest...); });
    return std::tuple_cat(std::move(head), std::move(tail));
  }
}

}  // namespace detail

/// Calls each callable, perhaps in parallel, and returns a tuple of their results; void yields
/// std::monostate. If any throws, those not yet started are skipped, and the first exception in argument
/// order is rethrown once the started ones have exited.
template <Forkable F, Forkable G, Forkable... Rest>
[[gnu::always_inline]] inline auto join(F&& f, G&& g, Rest&&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return detail::join_two(detail::pass(std::forward<F>(f)), detail::pass(std::forward<G>(g)));
  } else {
    detail::Atomic<bool> has_failed{false};
    return detail::join_many(has_failed, f, g, rest...);
  }
}

FILCH_USAGE(join, "takes two or more callables f(); capture any arguments");

}  // namespace filch
