#include "recorder.hpp"

#include <filch/detail/os.hpp>
#include <filch/detail/probe.hpp>
#include <stdexcept>
#include <utility>

namespace filch::detail {
namespace {

constinit std::mutex switching_recorders;
constinit std::uint32_t recorders_started = 0;
constinit std::uint32_t recorders_on = 0;

}  // namespace

Recorder& Recorder::of(Owner owner) {
  static auto& recorders = *new std::array<Recorder, 2>;
  return recorders[static_cast<std::size_t>(owner)];
}

void Recorder::start(std::int64_t max_bytes) {
  const std::scoped_lock lock(switching_recorders);
  if (is_on_.load()) throw std::logic_error("filch: another Trace is recording already");
  blocks_left_.store(max_bytes / std::int64_t{block_size});
  fork_generation_.store(os::fork_generation);
  is_on_.store(true);
  ++recorders_on;
  observers.fetch_add(1);
  trace_epoch.store(++recorders_started);
}

Recorder::Logs Recorder::stop() noexcept {
  const std::scoped_lock lock(switching_recorders);
  is_on_.store(false);
  observers.fetch_sub(1);
  if (--recorders_on == 0) trace_epoch.store(0);
  Logs logs;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const std::scoped_lock shard_lock(shards_[i].mutex);
    std::swap(logs[i], shards_[i].log);
    if (logs[i].dropped == 0) logs[i].ended_at = steady_nanoseconds();
  }
  return logs;
}

bool Recorder::make_room(EventLog& log, std::size_t size) noexcept {
  // After one gap nothing follows, or a slice could be ended by another's end.
  if (log.dropped != 0) return false;
  if (!log.blocks.empty() && log.blocks.back().size() + size <= block_size) return true;
  if (blocks_left_.fetch_sub(1) <= 0) return false;
  try {
    log.blocks.emplace_back().reserve(block_size);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Recorder::add(const Event& event, std::string_view text) noexcept {
  // In the child of a fork(), a lock may be held by a thread that is not there.
  if (!is_on_.load() || fork_generation_.load() != os::fork_generation) return;
  Shard& shard = shards_[static_cast<std::size_t>(event.thread) % shards_.size()];
  const std::scoped_lock lock(shard.mutex);
  if (!is_on_.load()) return;
  if (make_room(shard.log, sizeof event + text.size())) {
    shard.log.blocks.back().append(reinterpret_cast<const char*>(&event), sizeof event).append(text);
  } else if (shard.log.dropped++ == 0) {
    shard.log.ended_at = event.time;
  }
}

void record(Event::Kind kind, std::string_view text, std::int64_t value) noexcept {
  static constinit thread_local std::uint32_t introduced_in = 0;
  static constinit thread_local int thread = 0;
  const std::uint32_t epoch = trace_epoch.load();
  if (epoch == 0) return;
  if (std::exchange(introduced_in, epoch) != epoch) {
    const os::ThreadIdentity identity = os::own_identity();
    thread = identity.id;
    record(Event::Kind::thread, identity.name.data());
  }
  text = text.substr(0, Recorder::longest_text);
  const Event event{steady_nanoseconds(), value, thread, static_cast<std::uint16_t>(text.size()), kind};
  for (const auto owner : {Recorder::Owner::program, Recorder::Owner::environment})
    Recorder::of(owner).add(event, text);
}

}  // namespace filch::detail
