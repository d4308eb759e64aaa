// Turns a pipeline's typed stages into the untyped ones that run_pipeline drives.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filch/count.hpp>
#include <new>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace filch::detail {

enum class StageKind : std::uint8_t { source, parallel, serial, ordered };

struct StageOps {
  StageKind kind = StageKind::source;
  const void* stage = nullptr;
  /// Builds the result at `out` and destroys the item at `in`, which it leaves if it throws. The source
  /// returns false, and no result, at its end.
  bool (*run)(const void* stage, void* in, void* out) = nullptr;
  /// These describe the result. The last stage has none.
  void (*destroy)(void* result) noexcept = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 1;
};

void run_pipeline(Count max_in_flight, const std::stop_token& stop, const StageOps* stages,
                  std::size_t count);

template <StageKind Kind, class F>
struct Stage {
  static constexpr StageKind kind = Kind;
  /// Only a stage that works on one item at a time may change itself.
  using Callable = std::conditional_t<Kind == StageKind::parallel, const F, F>;
  mutable F f;
};

template <class T>
inline constexpr bool is_stage = false;
template <StageKind Kind, class F>
inline constexpr bool is_stage<Stage<Kind, F>> = true;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class F>
concept ItemSource = std::invocable<F&> && is_optional<std::decay_t<std::invoke_result_t<F&>>>;

/// An item between two stages. It is built in place and never moved.
template <class T>
struct Made {
  using Item = T;
  Item& item() noexcept { return value; }
  T value;
};

/// The same after the source.
template <class Optional>
struct Sourced {
  using Item = typename Optional::value_type;
  Item& item() noexcept { return *value; }
  Optional value;
};

template <class Slot>
void describe_result(StageOps& ops) {
  ops.destroy = [](void* result) noexcept { std::launder(static_cast<Slot*>(result))->~Slot(); };
  ops.size = sizeof(Slot);
  ops.alignment = alignof(Slot);
}

template <class Source>
StageOps source_ops(const Source& source) {
  using Slot = Sourced<decltype(source())>;
  StageOps ops{.stage = &source, .run = [](const void* stage, void*, void* out) {
                 return (::new (out) Slot{(*static_cast<const Source*>(stage))()})->value.has_value();
               }};
  describe_result<Slot>(ops);
  return ops;
}

/// Fills `ops` for stages of which the first gets its items in an In.
template <class In, class First, class... Rest>
void describe_stages(StageOps* ops, const First& first, const Rest&... rest) {
  using F = typename First::Callable;
  using Item = typename In::Item;
  using Argument = std::conditional_t<std::invocable<F&, Item>, Item&&, Item&>;
  static_assert(
      std::invocable<F&, Argument>,
      "filch::parallel_pipeline: a stage must take what the one before returns, and a parallel stage "
      "cannot be mutable");
  if constexpr (std::invocable<F&, Argument>) {
    using Result = std::decay_t<std::invoke_result_t<F&, Argument>>;
    constexpr bool is_last = sizeof...(Rest) == 0;
    static_assert(is_last || !std::is_void_v<Result>,
                  "filch::parallel_pipeline: each stage but the last must return an item");
    ops->kind = First::kind;
    ops->stage = &first;
    ops->run = [](const void* stage, void* in, [[maybe_unused]] void* out) {
      F& f = static_cast<const First*>(stage)->f;
      In& input = *std::launder(static_cast<In*>(in));
      if constexpr (is_last || std::is_void_v<Result>) {
        static_cast<void>(f(static_cast<Argument>(input.item())));
      } else {
        ::new (out) Made<Result>{f(static_cast<Argument>(input.item()))};
      }
      input.~In();
      return true;
    };
    if constexpr (!is_last && !std::is_void_v<Result>) {
      describe_result<Made<Result>>(*ops);
      describe_stages<Made<Result>>(ops + 1, rest...);
    }
  }
}

}  // namespace filch::detail
