#pragma once

#include <concepts>
#include <filch/detail/pool_references.hpp>
#include <filch/task.hpp>
#include <memory>

namespace filch {
namespace detail {
class ExecutorFront;
class Link;
class Periodic;
class PoolCore;
}  // namespace detail

/// Anything that can run a Task: filch's pools, or a type of your own.
template <class E>
concept Executor = requires(E& executor, Task task) { executor.execute(std::move(task)); };

/// Refers to any Executor, or to none. It may outlive a filch pool, which then refuses tasks;
/// any other executor must outlive its use.
class ExecutorRef {
 public:
  ExecutorRef() noexcept = default;
  ExecutorRef(detail::ExecutorFront& pool) noexcept;

  template <class E>
    requires(!std::same_as<std::remove_const_t<E>, ExecutorRef> &&
             !std::derived_from<E, detail::ExecutorFront> && Executor<E>)
  ExecutorRef(E& executor) noexcept
      : foreign_(const_cast<std::remove_const_t<E>*>(std::addressof(executor))),
        execute_([](void* self, Task task) { static_cast<E*>(self)->execute(std::move(task)); }) {}

  explicit operator bool() const noexcept { return pool_ || foreign_ != nullptr; }

  /// The executor's own `execute`.
  void execute(Task task) const;

  /// Passes `task` on without throwing; a filch pool neither blocks nor runs it here. A task that is refused
  /// stays with the caller, who gets the exception.
  [[nodiscard]] std::exception_ptr offer(Task& task) const noexcept;

  /// Throws std::invalid_argument if it refers to nothing.
  void check_not_empty() const;

 private:
  friend class detail::Link;
  friend class detail::Periodic;

  /// As `offer`, but `job` ends with the refusal.
  void hand_over(detail::Ref<detail::FutureState> job) const noexcept;

  /// As PoolCore::try_run_next, if this refers to the pool that the calling worker belongs to.
  [[nodiscard]] bool try_run_next(detail::FutureState& job) const noexcept;
  void hand_to_foreign(Task& task) const;

  detail::Ref<detail::PoolReferences> pool_;
  void* foreign_ = nullptr;
  void (*execute_)(void*, Task) = nullptr;
};

}  // namespace filch
