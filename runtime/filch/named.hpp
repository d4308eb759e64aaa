#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace filch {
namespace detail {

/// While one is alive, what its thread does has this name. Labels nest.
class Label {
 public:
  explicit Label(std::string_view name) noexcept;
  Label(const Label&) = delete;
  Label& operator=(const Label&) = delete;
  ~Label();

  [[nodiscard]] std::string_view name() const noexcept { return name_; }
  [[nodiscard]] const Label* outer() const noexcept { return outer_; }

 private:
  const std::string_view name_;
  const Label* outer_ = nullptr;
  const bool is_traced_;
};

}  // namespace detail

/// A callable whose calls go by a name in timelines and snapshots. `named` makes one.
template <class F>
class Named {
 public:
  Named(std::string name, F f) : name_(std::move(name)), f_(std::move(f)) {}

  template <class... Args>
    requires std::invocable<F&, Args...>
  decltype(auto) operator()(Args&&... args) {
    const detail::Label label(name_);
    return f_(std::forward<Args>(args)...);
  }

  template <class... Args>
    requires std::invocable<const F&, Args...>
  decltype(auto) operator()(Args&&... args) const {
    const detail::Label label(name_);
    return f_(std::forward<Args>(args)...);
  }

 private:
  std::string name_;
  F f_;
};

/// Gives `f` a name. The result can go wherever `f` can: to a pool, a timer, a fork or a loop.
template <class F>
[[nodiscard]] Named<std::decay_t<F>> named(std::string name, F&& f) {
  return {std::move(name), std::forward<F>(f)};
}

}  // namespace filch
