// The primitive under scans and parallel_copy_if. docs/protocols/scan.md gives the protocol.
#pragma once

#include <cstdint>
#include <filch/detail/loop.hpp>

namespace filch::detail {

/// Work on a row of leaves, each of which needs a prefix: what all leaves before it add up to. Each run of
/// leaves gets either `complete`, or else `prepare`, `carry` and `finish` in that order.
class Relay {
 public:
  /// Does the work on `leaves` leaves, in parallel. Throws the first failure, or Cancelled.
  /// `may_be_brief` says that the first leaf's time foretells the others', and may show them too quick to
  /// share.
  void run(std::uint64_t leaves, const std::stop_token& stop, bool may_be_brief = false);

  /// Does everything at once, given the first leaf's prefix, and sets the prefix of the leaf after the last.
  virtual void complete(Chunk leaves) = 0;
  /// Does what needs no prefix, and finds each leaf's own sum.
  virtual void prepare(Chunk leaves) = 0;
  /// Given the first leaf's prefix, sets those of the others and of the leaf after the last.
  virtual void carry(Chunk leaves) = 0;
  /// Does the rest.
  virtual void finish(Chunk leaves) = 0;

 protected:
  ~Relay() = default;
};

}  // namespace filch::detail
