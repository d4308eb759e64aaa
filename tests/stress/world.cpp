#include "world.hpp"

namespace stress {

using namespace std::chrono_literals;

namespace {

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(static_cast<int>(choices.size()))];
}

void note_unread(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Failure& failure) {
    failure.entry->failures_seen.add();
  } catch (const filch::RejectedExecution&) {
  } catch (...) {
    require(false, filch::detail::describe(error).c_str());
  }
}

}  // namespace

template <class Options>
Options World::completed(Options options, Rank rank) {
  HookCalls& calls = hook_calls_[rank];
  options.thread_factory = [this](const filch::ThreadSpec& spec, filch::Task body) {
    if (has_bad_factory_ && thread_starts_.add() % 3 == 1) throw std::runtime_error("no thread");
    return filch::Thread(spec, std::move(body));
  };
  options.hooks = {[&] { calls.before.add(); }, [&](const std::exception_ptr&) { calls.after.add(); },
                   [&] { calls.terminated.add(); }};
  options.on_error = note_unread;
  return options;
}

filch::ThreadPoolOptions World::draw_thread_pool(Random& random) {
  using filch::Rejection, filch::WorkQueue;
  const int capacity = one_of(random, {1, 4, 100});
  filch::ThreadPoolOptions options{
      .core_threads = random.below(most_threads_ + 1),
      .max_threads = most_threads_,
      .keep_alive = one_of(random, {20us, 1000us, 1'000'000us}),
      .core_threads_time_out = random.one_in(2),
      .queue = one_of(random, {WorkQueue::handoff(), WorkQueue::bounded(capacity), WorkQueue::unbounded(),
                               WorkQueue::priority(capacity), WorkQueue::unordered(capacity)}),
      .growth = one_of(random, {filch::Growth::queue_first, filch::Growth::threads_first}),
      .rejection =
          one_of(random, {Rejection::abort(), Rejection::caller_runs(), Rejection::discard(),
                          Rejection::discard_oldest(), Rejection::block(), Rejection::block_for(50us)})};
  const bool evicts = options.rejection.kind() == Rejection::Kind::discard_oldest;
  if (evicts && options.queue.kind() == WorkQueue::Kind::handoff)
    options.queue = WorkQueue::bounded(capacity);
  discards_ = evicts || options.rejection.kind() == Rejection::Kind::discard;
  has_priorities_ = options.queue.kind() == WorkQueue::Kind::priority;
  return options;
}

World::World(Random& random, int most_entries)
    : entries_(static_cast<std::size_t>(most_entries)),
      most_threads_(one_of(random, {1, 1, 2, 2, 3, 4, 8, 8, 32, 256})),
      has_bad_factory_(random.one_in(5)) {
  const filch::ScheduledOptions timers{.core_threads = most_threads_,
                                       .max_pending = one_of(random, {8, 100'000}),
                                       .run_delayed_after_shutdown = random.one_in(2)};
  const filch::ForkJoinOptions forks{.parallelism = most_threads_,
                                     .async_mode = random.one_in(2),
                                     .max_spare_threads = one_of(random, {0, 2, 64}),
                                     .max_queued = one_of(random, {8, 100'000})};
  pools_ = {std::make_shared<filch::ThreadPoolExecutor>(completed(draw_thread_pool(random), threads_rank)),
            std::make_shared<filch::ScheduledThreadPoolExecutor>(completed(timers, timers_rank)),
            std::make_shared<filch::ForkJoinPool>(completed(forks, forks_rank))};
}

Entry* World::new_entry() {
  const auto index = static_cast<std::size_t>(entries_used_.add() - 1);
  return index < entries_.size() ? &entries_[index] : nullptr;
}

std::uint64_t World::close(Random& random) {
  for (const auto& pool : pools_) {
    if (random.one_in(2)) pool->wait_idle();
    pool->shutdown();
  }
  for (const auto& pool : pools_) require(pool->await_termination(), "a pool terminates");
  auto tasks = static_cast<std::uint64_t>(forked.value());
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const filch::Stats stats = pools_[rank]->stats();
    pools_[rank].reset();
    const HookCalls& calls = hook_calls_[rank];
    require(test::adds_up(stats) && stats.threads == 0, "the stats add up");
    require(calls.before.value() == calls.after.value(), "each before-hook has its after-hook");
    require(calls.terminated.value() == 1, "the terminated hook runs once");
    tasks += stats.submitted;
  }
  for (const Entry& entry : entries_) entry.audit();
  return tasks;
}

}  // namespace stress
