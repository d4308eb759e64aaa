#pragma once

#include <concepts>
#include <cstddef>
#include <filch/detail/thread_table.hpp>
#include <iterator>
#include <type_traits>
#include <utility>

namespace filch {

/// One T for each thread that asks for it. A value keeps its address, outlives its thread, and shares no
/// cache line with another. Any threads may call `get` at once; nothing else may overlap with that.
template <class T>
class PerThread {
  struct alignas(alignof(T) > 64 ? alignof(T) : 64) Padded {
    T value;
  };

  template <class Value>
  class Iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::forward_iterator_tag;

    Iterator() = default;
    explicit Iterator(void* const* place) noexcept : place_(place) {}
    Value& operator*() const noexcept { return static_cast<Padded*>(*place_)->value; }
    Value* operator->() const noexcept { return __builtin_addressof(**this); }
    Iterator& operator++() noexcept { return ++place_, *this; }
    Iterator operator++(int) noexcept { return Iterator(place_++); }
    bool operator==(const Iterator&) const = default;

   private:
    void* const* place_ = nullptr;
  };

 public:
  using iterator = Iterator<T>;
  using const_iterator = Iterator<const T>;

  /// Each value starts as `T()`.
  PerThread() : PerThread([] { return T(); }) {}

  /// Each value starts as what `make()` returns on its thread. Several threads may call it at once.
  template <std::invocable Make>
  explicit PerThread(Make make) : maker_(new MakerOf<Make>(std::move(make))) {}

  /// Each value starts as a copy of `first`.
  explicit PerThread(T first)
    requires std::copy_constructible<T>
      : PerThread([first = std::move(first)] { return first; }) {}

  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;
  ~PerThread() {
    clear();
    delete maker_;
  }

  /// The calling thread's value, which is made on its first call.
  T& get() {
    void* value = table_.find();
    if (value == nullptr) [[unlikely]] {
      value = add();
    }
    return static_cast<Padded*>(value)->value;
  }

  /// Folds the values with `op`, in no set order. If there are none, it returns a new one.
  template <std::invocable<T, const T&> Op>
  [[nodiscard]] T combine(Op op) const {
    if (empty()) return maker_->make();
    const_iterator next = begin();
    T sum = *next;
    while (++next != end()) sum = static_cast<T>(op(std::move(sum), *next));
    return sum;
  }

  [[nodiscard]] iterator begin() noexcept { return iterator(table_.values().data()); }
  [[nodiscard]] iterator end() noexcept { return iterator(table_.values().data() + size()); }
  [[nodiscard]] const_iterator begin() const noexcept { return const_iterator(table_.values().data()); }
  [[nodiscard]] const_iterator end() const noexcept {
    return const_iterator(table_.values().data() + size());
  }
  [[nodiscard]] std::size_t size() const noexcept { return table_.values().size(); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Destroys the values. A thread's next `get` makes a new one.
  void clear() noexcept {
    for (void* value : table_.values()) delete static_cast<Padded*>(value);
    table_.clear();
  }

 private:
  struct Maker {
    virtual ~Maker() = default;
    virtual T make() = 0;
  };

  template <class Make>
  struct MakerOf final : Maker {
    explicit MakerOf(Make&& make) : f(std::move(make)) {}
    T make() override { return static_cast<T>(f()); }
    Make f;
  };

  [[gnu::noinline]] Padded* add() {
    auto* value = new Padded{maker_->make()};
    try {
      table_.add(value);
    } catch (...) {
      delete value;
      throw;
    }
    return value;
  }

  detail::ThreadTable table_;
  Maker* maker_;
};

template <std::invocable Make>
PerThread(Make) -> PerThread<std::invoke_result_t<Make&>>;

}  // namespace filch
