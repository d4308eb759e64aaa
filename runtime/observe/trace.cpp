// Writes a recorder's events in the Chrome trace format.
#include <filch/trace.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filch/detail/os.hpp>
#include <filch/detail/probe.hpp>
#include <map>
#include <system_error>

#include "recorder.hpp"
#include "text.hpp"

namespace filch::detail {

class TraceFile {
 public:
  TraceFile(std::string path, const TraceOptions& options, Recorder::Owner owner)
      : path_(std::move(path)), recorder_(Recorder::of(owner)) {
    recorder_.start(options.max_bytes.checked("max_bytes", Recorder::block_size));
    // Opened now, so that a bad path is refused before the run instead of after it.
    file_.reset(std::fopen(path_.c_str(), "we"));
    if (file_) return;
    const int error = errno;
    recorder_.stop();
    fail(error);
  }

  std::uint64_t finish() {
    if (fork_generation_ != os::fork_generation) return 0;  // The file is the parent's.
    const Recorder::Logs logs = recorder_.stop();
    put("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    put(R"({"ph":"M","name":"process_name","pid":)" + process_ + R"(,"args":{"name":"filch"}})");
    std::uint64_t dropped = 0;
    std::int64_t first_gap = INT64_MAX;
    for (const EventLog& log : logs) {
      put_log(log);
      dropped += log.dropped;
      if (log.dropped != 0) first_gap = std::min(first_gap, log.ended_at);
    }
    if (dropped != 0) {
      put_event('i', first_gap, os::own_identity().id,
                R"("s":"g","name":"trace full: )" + std::to_string(dropped) + " events dropped\"");
    }
    put("\n],\"otherData\":{\"dropped_events\":" + std::to_string(dropped) + "}}\n");
    if (std::fclose(file_.release()) != 0) fail(errno);
    return dropped;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void fail(int error) const {
    throw std::system_error(error, std::generic_category(),
                            "filch: cannot write the trace " + as_literal(path_));
  }

  void put(const std::string& text) {
    if (std::fputs(text.c_str(), file_.get()) < 0) fail(errno);
  }

  static std::string microseconds(std::int64_t nanoseconds) {
    return decimal(static_cast<double>(nanoseconds) / 1e3);
  }

  void put_event(char phase, std::int64_t time, int thread, const std::string& fields = {}) {
    put(std::string(",\n{\"ph\":\"") + phase + R"(","ts":)" + microseconds(std::max(time, start_) - start_) +
        ",\"pid\":" + process_ + ",\"tid\":" + std::to_string(thread) + (fields.empty() ? "" : ",") + fields +
        "}");
  }

  void put_log(const EventLog& log) {
    std::map<int, std::size_t> open_slices;
    log.for_each([&](const Event& event, std::string_view text) {
      put_entry(event, std::string(text), open_slices[event.thread]);
    });
    for (auto [thread, open] : open_slices) {
      for (; open != 0; --open) put_event('E', log.ended_at, thread, R"("args":{"unfinished":true})");
    }
  }

  void put_entry(const Event& event, const std::string& text, std::size_t& open_slices) {
    const auto put_as = [&](char phase, const std::string& fields) {
      put_event(phase, event.time, event.thread, fields);
    };
    const auto title = [](const std::string& category, const std::string& name) {
      return R"("cat":")" + category + R"(","name":)" + as_literal(name);
    };
    const auto begin = [&](const std::string& category, const std::string& name) {
      ++open_slices;
      put_as('B', title(category, name));
    };
    switch (event.kind) {
      case Event::Kind::thread:
        return put_as('M', R"("name":"thread_name","args":{"name":)" + as_literal(text) + "}");
      case Event::Kind::task:
        return begin("task", text);
      case Event::Kind::forks:
        return begin("forks", text + " forks");
      case Event::Kind::named:
        return begin("named", text);
      case Event::Kind::sleep:
        return begin("sleep", "sleep");
      case Event::Kind::end:
        if (open_slices == 0) return;  // It began under an earlier trace.
        --open_slices;
        return put_as('E', {});
      case Event::Kind::steal:
        return put_as('i', title("steal", "steal") + R"(,"s":"t")");
      case Event::Kind::queue:
        return put_as('C',
                      title("queue", text) + R"(,"args":{"queued":)" + std::to_string(event.value) + "}");
      case Event::Kind::timer:
        const std::string span = title("timer", text + " timer due") + ",\"id\":" + std::to_string(++timers_);
        put_event('b', event.time - event.value, event.thread,
                  span + R"(,"args":{"late_us":)" + microseconds(event.value) + "}");
        return put_as('e', span);
    }
  }

  const std::string path_;
  const std::string process_ = std::to_string(os::own_identity().process);
  const std::int64_t start_ = steady_nanoseconds();
  const std::uint32_t fork_generation_ = os::fork_generation;
  Recorder& recorder_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t timers_ = 0;
};

namespace {

/// For what has no caller to throw to.
template <class Step>
void print_failure_of(Step step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

struct EnvironmentTrace {
  EnvironmentTrace() {
    const char* path = secure_getenv("FILCH_TRACE");
    if (path == nullptr || *path == '\0') return;
    print_failure_of(
        [&] { file = std::make_unique<TraceFile>(path, TraceOptions{}, Recorder::Owner::environment); });
  }
  ~EnvironmentTrace() {
    if (file) print_failure_of([&] { file->finish(); });
  }
  std::unique_ptr<TraceFile> file;
};

// Made before the program's static objects, so that it outlasts their pools.
[[gnu::init_priority(101)]] const EnvironmentTrace environment_trace;

}  // namespace

// Beside `environment_trace`, so that a static link, which needs this, brings that in too.
constinit std::atomic<std::uint32_t> trace_epoch{0};

}  // namespace filch::detail

namespace filch {

Trace::Trace(const std::string& path, const TraceOptions& options)
    : file_(std::make_unique<detail::TraceFile>(path, options, detail::Recorder::Owner::program)) {}

Trace::~Trace() {
  detail::print_failure_of([&] { finish(); });
}

std::uint64_t Trace::finish() {
  const std::unique_ptr<detail::TraceFile> file = std::move(file_);
  return file ? file->finish() : 0;
}

}  // namespace filch
