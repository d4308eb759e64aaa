// Memory in which the sorts keep elements for a while.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace filch::detail::sorting {

/// Asks for huge pages under a large buffer, because faulting in small ones is slow.
void prefer_huge_pages(void* memory, std::size_t bytes) noexcept;

/// Gives a large buffer's pages back in parallel. Freeing it would do so on one thread.
void discard_pages(void* memory, std::size_t bytes) noexcept;

/// Room for elements, which their owner constructs and destroys.
template <class T>
class SortBuffer {
 public:
  SortBuffer() = default;
  SortBuffer(const SortBuffer&) = delete;
  SortBuffer& operator=(const SortBuffer&) = delete;
  ~SortBuffer() {
    if (memory_ == nullptr) return;
    discard_pages(memory_, count_ * sizeof(T));
    std::allocator<T>{}.deallocate(memory_, count_);
  }

  /// Call this, or try_allocate(), once.
  void allocate(std::ptrdiff_t size) {
    count_ = static_cast<std::size_t>(size);
    memory_ = std::allocator<T>{}.allocate(count_);
    prefer_huge_pages(memory_, count_ * sizeof(T));
  }

  bool try_allocate(std::ptrdiff_t size) {
    try {
      allocate(size);
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  [[nodiscard]] T* get() const { return memory_; }

 private:
  T* memory_ = nullptr;
  std::size_t count_ = 0;
};

/// Owns elements built one after another in a buffer.
template <class T>
class Constructed {
 public:
  explicit Constructed(T* first) : first_(first), last_(first) {}
  Constructed(const Constructed&) = delete;
  Constructed& operator=(const Constructed&) = delete;
  ~Constructed() { std::destroy(first_, last_); }

  template <class Source>
  void append(Source&& source) {
    std::construct_at(last_, std::forward<Source>(source));
    ++last_;
  }

  [[nodiscard]] T& back() const { return last_[-1]; }
  void release() { first_ = last_; }

 private:
  T* first_;
  T* last_;
};

}  // namespace filch::detail::sorting
