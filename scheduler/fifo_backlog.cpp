#include "backlogs.hpp"
#include "fifo.hpp"

namespace filch::detail {
namespace {

class FifoBacklog final : public Backlog {
 public:
  void push(Task& task, int /*priority*/) override {
    tasks_.push(TaskAccess::bytes_of(task));
    TaskAccess::disown(task);
  }
  bool pop(Task& task) noexcept override {
    TaskBytes bytes;
    if (!tasks_.pop(bytes, [](const TaskBytes& soon) { TaskAccess::prefetch(soon); })) return false;
    TaskAccess::revive(bytes, task);
    return true;
  }
  [[nodiscard]] bool is_empty() const noexcept override { return tasks_.is_empty(); }
  [[nodiscard]] std::int64_t size() const noexcept override { return tasks_.size(); }
  void sweep(StaleTasks& stale) override {
    tasks_.remove_if([&](const TaskBytes& task) { return stale.take(task); });
  }

 private:
  Fifo<TaskBytes> tasks_;
};

}  // namespace

std::unique_ptr<Backlog> make_fifo_backlog() { return std::make_unique<FifoBacklog>(); }

}  // namespace filch::detail
