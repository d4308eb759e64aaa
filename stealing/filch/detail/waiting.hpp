// The slow ends of `join`, `fork` and TaskGroup. They can be called from any thread.
#pragma once

#include <exception>
#include <filch/detail/stored.hpp>
#include <filch/detail/unwinding.hpp>
#include <filch/detail/worker.hpp>

namespace filch::detail {

/// Runs the closure in `cell`, or waits for its thief, and frees the cell. The result goes to `result`, as
/// CellOps says, and a failure is thrown.
void join_cell(Cell& cell, void* result);

/// Drops the closure in `cell`, or waits for its thief and drops the outcome, and frees the cell.
void abandon_cell(Cell& cell) noexcept;

/// Runs tasks that `scope` waits for, or sleeps, until it has none pending.
void await_scope(Scope& scope, ForkJoinCore& pool);

/// Throws std::logic_error.
[[noreturn]] void throw_joined_twice();

/// For a destructor: throws `error`, or reports it if an exception is on its way already.
void throw_unless_unwinding(ForkJoinCore& pool, std::exception_ptr error);

}  // namespace filch::detail
