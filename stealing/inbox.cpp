#include "inbox.hpp"

#include <vector>

namespace filch::detail {

// Live tasks stay counted while they are out of the queue, so nobody takes the inbox for empty.
void Inbox::note_cancelled(bool (*stale)(const Task&)) noexcept {
  const std::int64_t most = size();
  if (most <= 0 || 2 * (cancelled_.fetch_add(1) + 1) <= most || cancelled_.exchange(0) == 0) return;
  std::vector<Task> live;
  try {
    live.reserve(static_cast<std::size_t>(most));
  } catch (const std::bad_alloc&) {
    return;  // Workers skip the stale tasks that stay.
  }
  for (std::int64_t left = most; left > 0; --left) {
    Task task;
    if (!tasks_.try_pop(task)) break;
    if (stale(task)) {
      popped_.front().count.fetch_add(1);
    } else {
      live.push_back(std::move(task));
    }
  }
  for (Task& task : live) {
    // The blocks just emptied are there to be reused, and an accepted task must not be lost.
    while (task) {
      try {
        tasks_.push(task);
      } catch (const std::bad_alloc&) {
        yield_cpu();
      }
    }
  }
}

}  // namespace filch::detail
