#include <filch/detail/partials.hpp>

#include <algorithm>

namespace filch::detail {

Partials::Entry Partials::meet(Entry entry) {
  const Lock lock(mutex_);
  auto place = std::ranges::lower_bound(entries_, entry.stretch.begin, {},
                                        [](const Entry& other) { return other.stretch.end; });
  if (place == entries_.end() ||
      (place->stretch.end != entry.stretch.begin && place->stretch.begin != entry.stretch.end)) {
    entries_.insert(place, entry);
    return {};
  }
  const Entry neighbour = *place;
  entries_.erase(place);
  return neighbour;
}

}  // namespace filch::detail
