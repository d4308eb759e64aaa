#pragma once

#include <concepts>
#include <filch/count.hpp>
#include <filch/detail/pipeline.hpp>
#include <filch/errors.hpp>
#include <stop_token>
#include <type_traits>
#include <utility>

namespace filch {

/// The stages of a pipeline. Each keeps a copy of its callable, which takes what the stage before returned.
namespace stage {

/// Works on any number of items at once.
template <class F>
[[nodiscard]] detail::Stage<detail::StageKind::parallel, F> parallel(F f) {
  return {std::move(f)};
}

/// Works on one item at a time, in any order.
template <class F>
[[nodiscard]] detail::Stage<detail::StageKind::serial, F> serial(F f) {
  return {std::move(f)};
}

/// Works on one item at a time, in the order in which the source made them.
template <class F>
[[nodiscard]] detail::Stage<detail::StageKind::ordered, F> ordered(F f) {
  return {std::move(f)};
}

}  // namespace stage

struct PipelineOptions {
  /// The most items that have left the source and not yet the last stage. At least 1.
  Count max_in_flight;
  /// A stop request on this token drops the items in flight, and the call throws Cancelled.
  std::stop_token stop = {};
};

/// Calls `source`, never twice at once, until it returns an empty std::optional, and passes each item through
/// the stages. On a failure it destroys the items in flight, and rethrows once every started call has exited.
template <class Source, class... Stages>
void parallel_pipeline(const PipelineOptions& options, Source&& source, Stages&&... stages) {
  constexpr bool has_source = detail::ItemSource<Source>;
  constexpr bool has_stages = sizeof...(Stages) > 0 && (detail::is_stage<std::decay_t<Stages>> && ...);
  static_assert(has_source,
                "filch::parallel_pipeline: the source must take nothing and return a std::optional");
  static_assert(has_stages,
                "filch::parallel_pipeline: wrap each stage in filch::stage::parallel, serial or ordered");
  if constexpr (has_source && has_stages) {
    const auto next = [&] { return source(); };
    detail::StageOps ops[1 + sizeof...(Stages)]{detail::source_ops(next)};
    detail::describe_stages<detail::Sourced<decltype(next())>>(ops + 1, stages...);
    detail::run_pipeline(options.max_in_flight, options.stop, ops, 1 + sizeof...(Stages));
  }
}

template <class Source, class... Stages>
void parallel_pipeline(Count max_in_flight, Source&& source, Stages&&... stages) {
  parallel_pipeline(PipelineOptions{max_in_flight}, source, stages...);
}

}  // namespace filch
