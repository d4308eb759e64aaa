#include <filch/detail/mutex.hpp>
#include <filch/detail/parker.hpp>
#include <memory>

#include "check.hpp"

namespace model::parking {

using namespace filch::detail;

void count_under_a_lock() {
  Mutex mutex;
  int count = 0;
  const auto add_two = [&] {
    for (int i = 0; i < 2; ++i) {
      const Lock lock(mutex);
      ++count;
    }
  };
  in_parallel(add_two, add_two, add_two);
  expect(count == 6);
}

const Check mutex{"Mutex excludes, and wakes each sleeper",
                  count_under_a_lock,
                  20'000,
                  {{"Mutex::seize", Step::update},
                   {"Mutex::lock_contended", Step::update},
                   {"Mutex::unlock", Step::update},
                   {"Mutex::unlock", Step::wake}}};

void pass_a_permit() {
  auto owner = std::make_unique<Parker>();
  Parker& parker = *owner;
  int message = 0;
  in_parallel([&] { message = 1, parker.unpark(); },
              [&] {
                if (!parker.try_take() && !parker.park(deadline_after(std::chrono::seconds(1))))
                  expect(parker.park());
                expect(message == 1);
                owner.reset();
              });
}

const Check parker{"Parker keeps a permit across a time-out, and may be freed once it is taken",
                   pass_a_permit,
                   20'000,
                   {{"Parker::try_take", Step::update},
                    {"Parker::park", Step::update},
                    {"Parker::unpark", Step::update},
                    {"Parker::unpark", Step::wake}}};

}  // namespace model::parking
