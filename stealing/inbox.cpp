#include "inbox.hpp"

namespace filch::detail {
namespace {

// Adding up the tasks reads every producer's count, so far from the bound a thread does that only now and
// then.
constexpr std::uint32_t pushes_per_count = 256;
constexpr std::int64_t margin = 65'536;

// It is random because a thread may submit to several pools in turn.
bool is_time_to_count() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local std::uint32_t random = 0;
  const bool is_time = random < UINT32_MAX / pushes_per_count;
  random = random * 1'664'525U + 1'013'904'223U;
  return is_time;
}

}  // namespace

bool Inbox::try_push(Task& task) {
  // Relaxed: it only decides when to count.
  const bool was_nearly_full = is_nearly_full_.load(std::memory_order_relaxed);
  if (was_nearly_full || capacity_ <= margin || is_time_to_count()) {
    const std::int64_t room = capacity_ - tasks_->size();
    if ((room <= margin) != was_nearly_full) is_nearly_full_.store(!was_nearly_full);
    if (room <= 0) return false;
  }
  tasks_->push(task, 0);
  return true;
}

void Inbox::note_stale() noexcept {
  const std::int64_t most = tasks_->size();
  if (most == 0 || 2 * (stale_.fetch_add(1) + 1) <= most || stale_.exchange(0) == 0) return;
  try {
    StaleTasks stale(static_cast<std::size_t>(most));
    tasks_->sweep(stale);
  } catch (const std::bad_alloc&) {
    // Workers skip the stale tasks that stay.
  }
}

}  // namespace filch::detail
