#include <filch/detail/loop.hpp>

#include <algorithm>
#include <bit>
#include <filch/join.hpp>

#include "profile/profiler.hpp"
#include "seated.hpp"

namespace filch::detail {
namespace {

/// A clock for sizing chunks, where being off by a factor of two does no harm.
std::uint64_t rough_nanoseconds() noexcept {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc() / 3;
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

/// Long enough to hide the cost of a claim, and short enough to balance.
constexpr std::uint64_t chunk_nanoseconds = 3000;
/// However cheap a loop's first elements are, no chunk is more than about this part of it, or twice that
/// once the first quarter has been cheap and nobody has come to help.
constexpr std::uint32_t least_chunks = 8;
constexpr std::uint32_t fastest_growth = 16;
/// With CallCost::seek, a chunk may be this many times as long, and this small a part of the work done.
constexpr std::uint32_t stretch = 32;
/// Larger chunks end on a multiple of this, so that vectorised bodies have no remainder.
constexpr std::uint32_t vector_width = 16;
/// Both bounds of a piece fit one word, with room for a claim to overshoot.
constexpr std::uint64_t most_units = 1U << 30U;

constexpr std::uint32_t largest_chunk(std::uint32_t units) {
  const std::uint32_t part = units / least_chunks;
  // A reduction is quickest on whole subtrees.
  return part < 4 * vector_width ? std::bit_floor(part + part / 2 + (part == 0 ? 1 : 0))
                                 : (part + vector_width - 1) / vector_width * vector_width;
}

constexpr std::uint64_t pack(std::uint32_t next, std::uint32_t end) {
  return std::uint64_t{end} << 32U | next;
}
constexpr std::uint32_t next_of(std::uint64_t bounds) { return static_cast<std::uint32_t>(bounds); }
constexpr std::uint32_t end_of(std::uint64_t bounds) { return static_cast<std::uint32_t>(bounds >> 32U); }

}  // namespace

class Loop {
 public:
  Loop(std::uint64_t count, const LoopOptions& options, CallCost cost, void (*work)(const void*, Piece&),
       const void* context)
      : count_(count), stop_(options.stop), cost_(cost), work_(work), context_(context) {
    if (options.grain != 0) unit_ = static_cast<std::uint64_t>(options.grain.checked("grain", 0));
    units_ = count == 0 ? 0 : unit_ == 1 ? count : (count - 1) / unit_ + 1;
    for (; units_ > most_units; units_ = units_ / 2 + units_ % 2) unit_ *= 2;
  }

  void run() {
    Piece whole(*this, 0, static_cast<std::uint32_t>(units_));
    if (units_ > 1) {
      run_seated([&] { current_worker->watcher() == nullptr ? share(whole) : profile(); });
    } else if (units_ == 1) {
      work_on(whole);
    }
    outcome_.conclude();
  }

 private:
  friend class Piece;

  // The fork is a ticket to help with the piece, so a loop of any length costs its caller one.
  void share(Piece& piece) {
    join([&] { work_on(piece); }, [&] { help_with(piece); });
  }

  [[gnu::cold]] void profile() {
    const auto units = static_cast<std::uint32_t>(units_);
    Profiler::current()->run_pieces(units, largest_chunk(units),
                                    [this](std::uint32_t begin, std::uint32_t end) {
                                      Piece piece(*this, begin, end);
                                      work_on(piece);
                                      return !outcome_.is_stopped();
                                    });
  }

  void work_on(Piece& piece) noexcept {
    try {
      work_(context_, piece);
    } catch (...) {
      outcome_.fail(std::current_exception());
    }
  }

  void help_with(Piece& piece) {
    // Relaxed: the bounds only divide numbers; the joins order the work.
    std::uint64_t bounds = piece.bounds_.load(std::memory_order_relaxed);
    std::uint32_t middle = 0;
    do {
      if (next_of(bounds) >= end_of(bounds) || outcome_.is_stopped()) return;
      // The owner keeps a little more than half, as the thief starts later and with a cold cache.
      const std::uint32_t left = end_of(bounds) - next_of(bounds);
      middle = next_of(bounds) + left / 2 + left / 16;
      if (left / 2 >= least_chunks * vector_width) middle -= middle % vector_width;
    } while (!piece.bounds_.compare_exchange_weak(bounds, pack(next_of(bounds), middle),
                                                  std::memory_order_relaxed));
    Piece upper(*this, middle, end_of(bounds));
    if (const std::uint32_t done = next_of(bounds) - piece.begin_; done != 0 && upper.start_ > piece.start_) {
      const std::uint64_t elapsed = std::min<std::uint64_t>(upper.start_ - piece.start_, UINT32_MAX);
      current_worker->pacer().record_estimate(
          std::chrono::nanoseconds(elapsed * (end_of(bounds) - piece.begin_) / done / 2));
    }
    join([&] { share(upper); }, [&] { help_with(piece); });
  }

  [[nodiscard]] std::uint64_t number(std::uint32_t unit) const noexcept {
    return unit == units_ ? count_ : unit * unit_;
  }

  const std::uint64_t count_;
  std::uint64_t unit_ = 1;
  std::uint64_t units_ = 0;
  const std::stop_token& stop_;
  const CallCost cost_;
  void (*const work_)(const void*, Piece&);
  const void* const context_;
  Outcome outcome_;
};

Piece::Piece(Loop& loop, std::uint32_t begin, std::uint32_t end) noexcept
    : bounds_(pack(begin, end)),
      loop_(loop),
      begin_(begin),
      next_(begin),
      end_(end),
      largest_chunk_(largest_chunk(static_cast<std::uint32_t>(loop.units_))),
      start_(rough_nanoseconds()) {}

void Piece::resize_chunk() noexcept {
  const std::uint64_t now = rough_nanoseconds();
  const std::uint64_t took = now - std::exchange(chunk_start_, now);
  const std::uint32_t left = end_ - next_;
  std::uint64_t chunk = std::uint64_t{chunk_} * fastest_growth;
  if (took > chunk_nanoseconds / fastest_growth) {
    const std::uint64_t longest = chunk_ * chunk_nanoseconds / took;
    // Near the end nobody could make up for a chunk that turns out dear.
    const std::uint64_t shortest = loop_.cost_ == CallCost::misses ? longest : longest / least_chunks;
    chunk = std::clamp<std::uint64_t>(left / least_chunks, shortest, longest);
    if (loop_.cost_ == CallCost::seek)
      chunk = std::clamp<std::uint64_t>(std::min(next_ - begin_, left) / stretch, chunk, longest * stretch);
  }
  if (loop_.cost_ == CallCost::unknown)
    chunk = std::max<std::uint64_t>(chunk, std::min(next_ - begin_, left) / 4);
  chunk_ = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(chunk, 1, largest_chunk_));
  is_brief_ = chunk_ == largest_chunk_ && took <= chunk_nanoseconds / least_chunks;
}

Chunk Piece::claim() noexcept {
  if (next_ >= end_ || loop_.outcome_.is_stopped()) return {};
  if (loop_.stop_.stop_requested()) {
    loop_.outcome_.cancel();
    return {};
  }
  // A piece that will be over before a thief comes is not worth the clock.
  if (!is_brief_ && next_ != begin_) resize_chunk();
  std::uint32_t size = is_brief_ && next_ - begin_ >= 2 * chunk_ ? 2 * chunk_ : chunk_;
  if (size >= vector_width) size -= (next_ + size) % vector_width;

  // Relaxed: the bounds only divide numbers; the joins order the work.
  const std::uint32_t end = end_of(bounds_.fetch_add(size, std::memory_order_relaxed));
  if (std::exchange(end_, end) != end) is_brief_ = false;
  if (next_ >= end) return {};
  const std::uint32_t begin = std::exchange(next_, std::min(next_ + size, end));
  return {loop_.number(begin), loop_.number(next_)};
}

void run_loop(std::uint64_t count, const LoopOptions& options, CallCost cost,
              void (*work)(const void*, Piece&), const void* context) {
  Loop(count, options, cost, work, context).run();
}

}  // namespace filch::detail
