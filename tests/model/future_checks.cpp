#include <filch/detail/job.hpp>
#include <filch/promise.hpp>

#include "check.hpp"

namespace model::futures {

using namespace filch;

void publish_to_a_waiter() {
  Promise<int> promise;
  Future<int> future = promise.get_future();
  int message = 0;
  in_parallel([&] { message = 1, Promise<int>(std::move(promise)).set_value(7); },
              [&] {
                if (choose(2) == 0) future.wait_for(std::chrono::seconds(1));
                if (future.ready()) expect(message == 1);
                future.wait();
                expect(message == 1 && future.get() == 7);
              });
}

const Check waiter{"a future's reader wakes and sees the value",
                   publish_to_a_waiter,
                   20'000,
                   {{"FutureState::mark_ready", Step::update},
                    {"FutureState::mark_ready", Step::wake},
                    {"FutureState::is_ready", Step::load},
                    {"RefCounted::release", Step::update, std::memory_order_release},
                    {"RefCounted::release", Step::update, std::memory_order_acquire}}};

void publish_to_a_listener() {
  Promise<int> promise;
  Future<int> future = promise.get_future();
  int calls = 0;
  in_parallel([&] { promise.set_value(7); },
              [&] {
                Future<int> next = std::move(future).then([&](int value) { return value + ++calls; });
                expect(next.get() == 8);
              });
  expect(calls == 1);
}

const Check listener{"a continuation runs once, whether it is added before or after the value",
                     publish_to_a_listener,
                     20'000,
                     {{"FutureState::listen", Step::update}, {"FutureState::seal", Step::update}}};

void race_for_the_claim() {
  int runs = 0;
  bool is_cancelled = false;
  const auto body = [&] { return ++runs; };
  const auto job = detail::make_ref<detail::Job<decltype(body)>>(std::in_place, body);
  const auto try_to_run = [&] { job->run_unpooled({}); };
  in_parallel(
      try_to_run, try_to_run, [&] { is_cancelled = job->cancel(); },
      [&] {
        expect(job->wait_until(detail::never));
        expect(runs == 0 ? job->was_cancelled() : runs == 1 && job->value() == 1);
      });
  expect(is_cancelled == (runs == 0));
}

const Check claim{"of two runners and a cancel, one has the job",
                  race_for_the_claim,
                  20'000,
                  {{"FutureState::wait_until", Step::load}}};

void release_a_pool_from_several_threads() {
  struct Pool final : detail::PoolReferences {
    explicit Pool(int& destructions) : ends(destructions) {}
    ~Pool() override { ends += uses[0] + uses[1]; }
    int& ends;
    int uses[2] = {};
  };
  int ends = 0;
  auto* pool = new Pool(ends);
  const auto user = [&](int index) {
    return [index, first = detail::Ref(pool)]() mutable {
      const detail::Ref second = first;
      first = {};
      ++second->uses[index];
    };
  };
  in_parallel(user(0), user(1), [&] { pool->release_handle(); });
  expect(ends == 2);
}

const Check references{"a pool is destroyed once, after its last user, as its references leave their stripes",
                       release_a_pool_from_several_threads,
                       5'000,
                       {{"PoolReferences::count_in_stripe", Step::update},
                        {"PoolReferences::release_handle", Step::update},
                        {"PoolReferences::add_to_total", Step::update}}};

}  // namespace model::futures
