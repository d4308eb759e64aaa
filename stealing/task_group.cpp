#include <filch/task_group.hpp>

#include <filch/fork_join_pool.hpp>

#include "fork_join_core.hpp"

namespace filch {

using detail::ForkJoinCore;

TaskGroup::TaskGroup(ForkJoinPool& pool)
    : scope_(detail::FloatMode::current()),
      pool_(&static_cast<ForkJoinCore&>(pool.core())),
      holds_pool_(true) {
  pool_->check_not_inherited();
  pool_->retain();
}

void TaskGroup::check_accepts_guests() const { pool_->check_accepts_caller(); }

void TaskGroup::close() {
  const auto held = detail::Ref<ForkJoinCore>::adopt(holds_pool_ ? pool_ : nullptr);
  if (scope_.pending() != 0) {
    const detail::FreshStart fresh_start;
    detail::await_scope(scope_, *pool_);
  }
  if (std::exception_ptr error = scope_.outcome().take_failure())
    detail::throw_unless_unwinding(*pool_, std::move(error));
}

}  // namespace filch
