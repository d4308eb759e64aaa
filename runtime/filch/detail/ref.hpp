// Intrusive reference counting: one word in the object, one in each reference.
#pragma once

#include <concepts>
#include <filch/detail/sync.hpp>
#include <utility>

namespace filch::detail {

template <class T>
bool add_unless_zero(Atomic<T>& references) noexcept {
  T count = references.load();
  while (count != 0 && !references.compare_exchange_weak(count, count + 1)) {
  }
  return count != 0;
}

/// Starts with one reference, which its creator adopts.
class RefCounted {
 public:
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  // Relaxed: the caller's own reference keeps the object alive.
  void retain() noexcept { references_.fetch_add(1, std::memory_order_relaxed); }

  /// The same for an object that no other thread can reach yet.
  // Relaxed: whatever shares the object publishes the count.
  void retain_unshared() noexcept { references_.store(references_.load() + 1, std::memory_order_relaxed); }

  /// Adds a reference unless the object is already being destroyed.
  bool try_retain() noexcept { return add_unless_zero(references_); }

  [[gnu::always_inline]] void release() noexcept {
    // Acquire-release: pairs with every other release(), so that all uses precede the destructor.
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy();
  }

 protected:
  RefCounted() = default;
  virtual ~RefCounted() = default;

 private:
  [[gnu::noinline]] void destroy() noexcept { delete this; }

  Atomic<std::uint32_t> references_{1};
};

template <class T>
class Ref {
 public:
  Ref() noexcept = default;
  /// Adds a reference to `object`.
  explicit Ref(T* object) noexcept : object_(object) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(const Ref& other) noexcept : Ref(other.object_) {}
  Ref(Ref&& other) noexcept : object_(other.leak()) {}
  template <std::derived_from<T> U>
  Ref(Ref<U> other) noexcept : object_(other.leak()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  /// Takes over a reference that the caller holds.
  static Ref adopt(T* object) noexcept {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  /// Gives the reference to the caller.
  T* leak() noexcept { return std::exchange(object_, nullptr); }

  [[nodiscard]] T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... args) {
  return Ref<T>::adopt(new T(std::forward<Args>(args)...));
}

}  // namespace filch::detail
