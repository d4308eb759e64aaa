#include <filch/detail/boxes.hpp>

#include <algorithm>

namespace filch::detail {
namespace {

template <class From, class To>
void transfer(From& from, To& to, std::size_t most) noexcept {
  const std::size_t count = std::min({most, from.count, to.boxes.size() - to.count});
  from.count -= count;
  std::copy_n(from.boxes.data() + from.count, count, to.boxes.data() + to.count);
  to.count += count;
}

template <class Shelf>
void trim(Shelf& shelf, std::size_t keep) noexcept {
  while (shelf.count > keep) delete shelf.boxes[--shelf.count];
}

}  // namespace

Boxes::~Boxes() {
  for (auto& stripe : stripes_) trim(stripe, 0);
  trim(depot_, 0);
}

void Boxes::put_in_box(Task& task) {
  Box* box = obtain();
  box->task = std::move(task);
  task = Packed{box};
}

void Boxes::take_from_box(Task& task, Box* box) noexcept {
  task = std::move(box->task);
  recycle(box);
}

Boxes::Box* Boxes::obtain() {
  auto& stripe = stripes_[Ledger::stripe()];
  const Lock lock(stripe.mutex);
  if (stripe.count == 0) {
    const Lock depot_lock(depot_.mutex);
    transfer(depot_, stripe, batch);
    // A worker wrote them last.
    for (std::size_t i = 0; i < stripe.count; ++i) __builtin_prefetch(stripe.boxes[i], 1);
  }
  return stripe.count == 0 ? new Box : stripe.boxes[--stripe.count];
}

void Boxes::recycle(Box* box) noexcept {
  auto& stripe = stripes_[Ledger::stripe()];
  const Lock lock(stripe.mutex);
  if (stripe.count == stripe.boxes.size()) {
    {
      const Lock depot_lock(depot_.mutex);
      transfer(stripe, depot_, batch);
    }
    trim(stripe, batch);
  }
  stripe.boxes[stripe.count++] = box;
}

}  // namespace filch::detail
