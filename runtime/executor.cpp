#include <filch/executor.hpp>

#include <filch/detail/executor_front.hpp>
#include <filch/detail/pool_core.hpp>

namespace filch {

using detail::PoolCore;

ExecutorRef::ExecutorRef(detail::ExecutorFront& pool) noexcept : pool_(&pool.core()) {}

void ExecutorRef::check_not_empty() const {
  if (!*this) detail::refuse_option("executor", "empty", "must refer to an executor");
}

void ExecutorRef::execute(Task task) const {
  check_not_empty();
  if (pool_) return static_cast<PoolCore&>(*pool_).submit_any(task, nullptr);
  execute_(foreign_, std::move(task));
}

bool ExecutorRef::try_run_next(detail::FutureState& job) const noexcept {
  PoolCore& own = detail::current_context->pool();
  return pool_.get() == &own && own.try_run_next(job);
}

// An executor that throws has destroyed its argument by then, so it only borrows the task until it runs it.
void ExecutorRef::hand_to_foreign(Task& task) const {
  const auto lent = std::make_shared<Task>(std::move(task));
  try {
    execute([lent] { std::exchange(*lent, {})(); });
  } catch (...) {
    if (lent.use_count() == 1) task = std::move(*lent);
    throw;
  }
}

void ExecutorRef::hand_over(detail::Ref<detail::FutureState> job) const noexcept {
  Task task = detail::TaskAccess::adopt(*job.leak());
  if (std::exception_ptr error = offer(task)) detail::TaskAccess::refuse(task, std::exchange(error, nullptr));
}

std::exception_ptr ExecutorRef::offer(Task& task) const noexcept {
  try {
    // The task may run at once and destroy this reference.
    const ExecutorRef self = *this;
    if (!self.pool_) {
      self.hand_to_foreign(task);
      return nullptr;
    }
    auto& pool = static_cast<PoolCore&>(*self.pool_);
    pool.check_not_inherited();
    // The task's future can be cancelled meanwhile, and the pool must not end with the stale task on its way
    // in.
    const PoolCore::Hold hold(pool);
    const detail::Refusal refusal = pool.try_submit(task);
    return refusal ? std::make_exception_ptr(pool.rejection(*refusal)) : nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace filch
