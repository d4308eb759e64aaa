// Places with one deque's offer, and a worker loop cut down to the protocol, so that executions are short.
#include <filch/detail/deque.hpp>
#include <functional>
#include <optional>

#include "check.hpp"
#include "errand.hpp"
#include "places.hpp"

namespace model::places {

using namespace filch::detail;

/// It has one place and one worker.
class SmallPool final : Deque, Places::Host {
 public:
  ~SmallPool() override {
    places.dismiss();
    worker_.reset();
    expect(places.is_deserted());
  }

  /// Offers a task that counts `ran` down.
  void add(Latch& ran) {
    Cell* cell = top();
    cell->emplace<Latch*>(&ran);
    cell->open(ops);
    expect(push(cell) || finish_push());
  }

  Places places{*this, 1, 0};

 private:
  static constexpr CellOps ops{};

  void on_offer() noexcept override { places.notify(); }
  [[nodiscard]] bool has_work() const noexcept override { return !offer().is_empty(); }

  bool start_worker() noexcept override {
    worker_.emplace([this] { work(); });
    return true;
  }

  void work() {
    Places::Bed bed;
    do {
      for (Errand errand; !places.is_crowded() && offer().has_open();) {
        const Haul haul = steal(offer(), nullptr, 1, errand);
        if (!haul) break;
        places.stop_searching();
        haul.cells->as<Latch*>()->count_down();
        places.start_searching();
      }
      places.lie_down(bed);
    } while (places.sleep(bed));
  }

  std::optional<Thread<std::function<void()>>> worker_;
};

void offer_as_the_worker_lies_down() {
  Latch ran[3];
  SmallPool pool;
  for (Latch& latch : ran) {
    pool.add(latch);
    latch.wait();
    for (unsigned steps = choose(8); steps != 0; --steps) yield();
  }
}

const Check offered{"an offer wakes a worker, or the worker sees it as it lies down",
                    offer_as_the_worker_lies_down,
                    10'000,
                    {{"Deque::advertise", Step::store, std::memory_order_release},
                     {"Deque::offer", Step::load, std::memory_order_acquire},
                     {"Places::notify", Step::load, std::memory_order_acquire},
                     {"Places::lie_down", Step::update, std::memory_order_acq_rel},
                     {"Parker::unpark", Step::wake}}};

void offer_as_a_caller_gives_up_the_place() {
  Latch ran[2];
  SmallPool pool;
  expect(pool.places.ensure_worker());
  in_parallel(
      [&] {
        pool.places.enter();
        pool.places.block();
        pool.places.resume();
        pool.places.leave();
      },
      [&] {
        for (Latch& latch : ran) pool.add(latch), latch.wait();
      });
}

const Check vacated{"work that is offered while the pool is full is taken once a place is free",
                    offer_as_a_caller_gives_up_the_place,
                    10'000,
                    {{"Deque::advertise", Step::store, std::memory_order_release},
                     {"Places::leave", Step::update, std::memory_order_acq_rel}}};

}  // namespace model::places
