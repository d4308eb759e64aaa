// Closures that are joined one by one, and their results.
#pragma once

#include <filch/detail/waiting.hpp>
#include <optional>
#include <variant>

namespace filch::detail {

/// What a forked F gives: a reference becomes a copy, and void becomes std::monostate.
template <class F>
using Yield = std::conditional_t<std::is_void_v<std::invoke_result_t<F&>>, std::monostate,
                                 std::remove_cvref_t<std::invoke_result_t<F&>>>;

template <class F>
[[gnu::always_inline]] inline Yield<F> yield_of(F& f) {
  if constexpr (std::is_void_v<std::invoke_result_t<F&>>) {
    f();
    return {};
  } else {
    return f();
  }
}

template <class F>
void run_joined(Cell& cell, void* result) {
  using Result = Yield<F>;
  Stored<F> closure = cell.take<Stored<F>>();
  if (result != nullptr) {
    static_cast<std::optional<Result>*>(result)->emplace(yield_of(contents<F>(closure)));
  } else {
    cell.emplace<Stored<Result>>(yield_of(contents<F>(closure)));
  }
}

template <class Result>
void move_result(Cell& cell, void* to) {
  Stored<Result> result = cell.take<Stored<Result>>();
  if (to != nullptr) static_cast<std::optional<Result>*>(to)->emplace(std::move(contents<Result>(result)));
}

template <class F>
inline constexpr CellOps joined_ops{run_joined<F>, drop_from<F>, move_result<Yield<F>>};

/// Joins a cell that could not just be popped.
template <class Result>
[[gnu::noinline]] Result join_slowly(Cell* cell) {
  std::optional<Result> result;
  join_cell(*cell, &result);
  return std::move(*result);
}

/// A callable of the caller's, which stays where it is.
template <class F>
struct Borrowed {
  decltype(auto) operator()() const { return (*f)(); }
  F* f;
};

/// A small temporary is copied, so that it can live in registers; anything else is borrowed.
template <class F>
[[gnu::always_inline]] inline auto pass(F&& f) {
  if constexpr (!std::is_reference_v<F> && std::is_trivially_copyable_v<F> &&
                std::is_copy_constructible_v<F> && Cell::fits<std::decay_t<F>>) {
    return f;
  } else {
    return Borrowed<std::remove_reference_t<F>>{__builtin_addressof(f)};
  }
}

}  // namespace filch::detail
