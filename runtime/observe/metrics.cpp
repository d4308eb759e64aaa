#include <filch/metrics.hpp>

#include <filch/detail/executor_front.hpp>
#include <filch/detail/pool_core.hpp>
#include <filch/snapshot.hpp>
#include <set>

#include "histogram.hpp"
#include "text.hpp"

namespace filch {
namespace detail {
namespace {

class MetricsPage {
 public:
  void add_pool(const ExecutorFront& pool) {
    Snapshot taken = snapshot(pool);
    std::string label = as_literal(taken.name, Syntax::prometheus);
    for (int copy = 2; !labels_.insert(label).second; ++copy)
      label = as_literal(taken.name + "#" + std::to_string(copy), Syntax::prometheus);
    pools_.push_back({"{name=" + label, std::move(taken), pool.core().probe().histograms()});
  }

  /// A name that ends in _total is a counter's, and any other a gauge's.
  void add(const std::string& name, const char* help, std::uint64_t (*value)(const Snapshot&)) {
    begin_family(name, help, name.ends_with("_total") ? "counter" : "gauge");
    for (const Pool& pool : pools_) add_sample(name + pool.labels, std::to_string(value(pool.snapshot)));
  }

  void add(const std::string& name, const char* help, Histogram Histograms::* member) {
    begin_family(name, help, "histogram");
    for (const Pool& pool : pools_) {
      if (pool.histograms == nullptr) continue;
      const Histogram& histogram = pool.histograms->*member;
      std::uint64_t count = 0;
      for (std::size_t bucket = 0; bucket <= Histogram::bounds.size(); ++bucket) {
        count += histogram.count(bucket);
        const std::string bound = bucket < Histogram::bounds.size()
                                      ? decimal(static_cast<double>(Histogram::bounds[bucket]) / 1e9)
                                      : "+Inf";
        add_sample(name + "_bucket" + pool.labels + ",le=\"" + bound + '"', std::to_string(count));
      }
      add_sample(name + "_sum" + pool.labels, decimal(histogram.nanoseconds() / 1e9));
      add_sample(name + "_count" + pool.labels, std::to_string(count));
    }
  }

  std::string take() { return std::move(text_); }

 private:
  struct Pool {
    std::string labels;  // Without the closing brace.
    Snapshot snapshot;
    const Histograms* histograms;
  };

  void begin_family(const std::string& name, const char* help, const char* type) {
    heading_ = "# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n";
  }

  void add_sample(const std::string& series, const std::string& value) {
    text_ += std::exchange(heading_, {}) + series + "} " + value + "\n";
  }

  std::set<std::string> labels_;
  std::vector<Pool> pools_;
  std::string heading_;  // Written before a family's first sample.
  std::string text_;
};

}  // namespace
}  // namespace detail

void keep_histograms(detail::ExecutorFront& pool) {
  pool.core().check_not_inherited();
  pool.core().probe().keep_histograms();
}

std::string prometheus_text(const std::vector<std::reference_wrapper<const detail::ExecutorFront>>& pools) {
  using detail::Histograms;
  using S = const Snapshot&;
  detail::MetricsPage page;
  for (const detail::ExecutorFront& pool : pools) page.add_pool(pool);

  page.add("executor_submitted_tasks_total", "Submissions, refused ones too.",
           [](S s) { return s.stats.submitted; });
  page.add("executor_completed_tasks_total", "Tasks that ran and returned or failed.",
           [](S s) { return s.stats.completed + s.stats.failed; });
  page.add("executor_failed_tasks_total", "Tasks that ran and threw.", [](S s) { return s.stats.failed; });
  page.add("executor_cancelled_tasks_total", "Tasks that were cancelled or handed back.",
           [](S s) { return s.stats.cancelled; });
  page.add("executor_rejected_tasks_total", "Tasks that were refused, evicted or run by their caller.",
           [](S s) { return s.stats.rejected; });
  page.add("executor_steals_tasks_total", "Times that a thread took tasks from another.",
           [](S s) { return s.activity.steals; });

  page.add("executor_active_threads", "Submitted tasks that are running.",
           [](S s) { return s.stats.active; });
  page.add("executor_queued_tasks", "Submitted tasks that wait to run.", [](S s) { return s.stats.queued; });
  page.add("executor_queue_remaining_tasks", "Room left in the queue.",
           [](S s) { return s.queue_capacity - std::min(s.queue_capacity, s.stats.queued); });
  page.add("executor_pool_size_threads", "Threads that the pool has.", [](S s) { return s.stats.threads; });
  page.add("executor_pool_core_threads", "Core threads, or the parallelism.",
           [](S s) { return s.core_threads; });
  page.add("executor_pool_max_threads", "The most threads allowed.", [](S s) { return s.max_threads; });

  page.add("executor_idle_seconds", "Time from a task's submission to its start.", &Histograms::queue_wait);
  page.add("executor_seconds", "Time that a task ran.", &Histograms::run_time);
  page.add("executor_timer_lateness_seconds", "Time from a timer's falling due to its start.",
           &Histograms::lateness);
  return page.take();
}

}  // namespace filch
