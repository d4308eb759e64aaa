#include "watchlist.hpp"

#include <algorithm>

namespace filch::detail {

void Watchlist::add(FutureState& timer, Ref<Mailbox> mailbox, std::size_t runs) {
  auto& watches = by_thread_[std::this_thread::get_id()];
  const auto [first, last] = watches.equal_range(&timer);
  if (std::none_of(first, last,
                   [&](const auto& watch) { return watch.second.mailbox.get() == mailbox.get(); })) {
    watches.emplace(&timer, Watch{std::move(mailbox), runs});
  }
}

void Watchlist::notify(FutureState& timer) noexcept {
  for (auto& [thread, watches] : by_thread_) {
    for (auto [watch, last] = watches.equal_range(&timer); watch != last; ++watch) {
      watch->second.mailbox->post(timer);
    }
  }
}

void Watchlist::notify_due(const TimeSource& time) noexcept {
  for (auto& [thread, watches] : by_thread_) {
    for (auto& [timer, watch] : watches) {
      if (time.until(timer_of(*timer).moment()).count() == 0) watch.mailbox->post(*timer);
    }
  }
}

void Watchlist::remove(FutureState& timer) noexcept {
  for (auto& [thread, watches] : by_thread_) watches.erase(&timer);
}

Watchlist::Stall Watchlist::stall(const TimeSource& time) const noexcept {
  Stall stall;
  for (const auto& [thread, watches] : by_thread_) {
    std::size_t deepest = 0;
    for (const auto& [timer, watch] : watches) {
      deepest = std::max(deepest, watch.runs);
      stall.until = std::min(stall.until, time.on_steady(timer_of(*timer).moment()));
    }
    stall.runs += deepest;
    if (!watches.empty()) ++stall.threads;
  }
  return stall;
}

}  // namespace filch::detail
