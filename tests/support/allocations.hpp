// Counts, and can fail, the process's calls of operator new.
#pragma once

#include <cstdint>

namespace test {

/// Calls of operator new so far, on any thread.
std::int64_t allocations();

/// Bytes now held through operator new.
std::int64_t live_bytes();

/// While alive, makes the `n`th allocation from now (counting from 1, on any thread) throw std::bad_alloc.
class FailingAllocation {
 public:
  explicit FailingAllocation(std::int64_t n);
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;
  ~FailingAllocation();

  /// Whether that allocation has been reached.
  [[nodiscard]] bool struck() const;

 private:
  std::int64_t ordinal_;
};

}  // namespace test
