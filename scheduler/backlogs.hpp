// The backlogs that only a ThreadPoolExecutor has.
#pragma once

#include <filch/detail/backlog.hpp>
#include <filch/work_queue.hpp>
#include <memory>

namespace filch::detail {

std::unique_ptr<Backlog> make_fifo_backlog();
std::unique_ptr<Backlog> make_priority_backlog();
std::unique_ptr<Backlog> make_custom_backlog(std::unique_ptr<CustomQueue> queue);

}  // namespace filch::detail
