#pragma once

#include <filch/count.hpp>
#include <filch/named.hpp>
#include <memory>
#include <string>

namespace filch {

namespace detail {
class TraceFile;
}

struct TraceOptions {
  /// The memory for events; at least 4,096. Once it is full, later events are dropped and counted.
  Count max_bytes = 64 << 20;
};

/// Records what every pool does while it is alive, as a timeline in the Chrome trace format, which Perfetto
/// opens. FILCH_TRACE=path in the environment does the same for a whole run.
class Trace {
 public:
  /// Throws std::system_error if `path` cannot be written, and std::logic_error while another Trace records.
  explicit Trace(const std::string& path, const TraceOptions& options = {});
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  /// Finishes. A failure is one line on stderr.
  ~Trace();

  /// Stops recording, writes the file, and returns how many events were dropped. Throws std::system_error if
  /// writing fails. Later calls do nothing and return 0.
  std::uint64_t finish();

 private:
  std::unique_ptr<detail::TraceFile> file_;
};

}  // namespace filch
