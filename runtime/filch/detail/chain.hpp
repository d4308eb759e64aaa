// A list whose links are in its items, so that adding one cannot run out of memory.
#pragma once

namespace filch::detail {

template <class T>
struct Chained {
  T* previous = nullptr;
  T* next = nullptr;
};

template <class T>
class Chain {
 public:
  [[nodiscard]] T* front() const noexcept { return front_; }
  [[nodiscard]] T* back() const noexcept { return back_; }

  void push_back(T& item) noexcept {
    item.previous = back_;
    item.next = nullptr;
    (back_ != nullptr ? back_->next : front_) = &item;
    back_ = &item;
  }

  void remove(T& item) noexcept {
    (item.previous != nullptr ? item.previous->next : front_) = item.next;
    (item.next != nullptr ? item.next->previous : back_) = item.previous;
  }

 private:
  T* front_ = nullptr;
  T* back_ = nullptr;
};

}  // namespace filch::detail
