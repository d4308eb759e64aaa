#include <filch/detail/probe.hpp>

#include <filch/detail/pool_core.hpp>

namespace filch::detail {

void count_activity(Counter counter) noexcept {
  if (const Context* context = current_context) context->pool().tally().add(counter);
}

}  // namespace filch::detail
