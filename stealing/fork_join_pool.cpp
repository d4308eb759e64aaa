#include <filch/fork_join_pool.hpp>

#include "fork_join_core.hpp"

namespace filch {

using detail::ForkJoinCore;

ForkJoinPool::ForkJoinPool(ForkJoinOptions options) : ForkJoinPool(std::move(options), false) {}

ForkJoinPool::ForkJoinPool(ForkJoinOptions options, bool is_common)
    : ExecutorFront(new ForkJoinCore(*this, std::move(options), is_common)) {}

ForkJoinCore& ForkJoinPool::fork_join_core() const noexcept { return static_cast<ForkJoinCore&>(core()); }

detail::Ref<detail::PoolReferences> ForkJoinPool::admit_caller() const {
  fork_join_core().check_accepts_caller();
  return detail::Ref<detail::PoolReferences>(&core());
}

const ForkJoinOptions& ForkJoinPool::options() const {
  core().check_not_inherited();
  return fork_join_core().options();
}

int ForkJoinPool::parallelism() const { return static_cast<int>(options().parallelism); }

ForkJoinPool& ForkJoinPool::current() {
  const detail::Worker* worker = detail::current_worker;
  return worker != nullptr ? worker->pool().handle() : common();
}

}  // namespace filch
