// Several threads submit, cancel, retune and shut down at random, over every queue and policy.
#include <deque>
#include <random>

#include "support/thread_pool.hpp"

namespace accounting_test {

using namespace filch;
using namespace test;
using namespace std::chrono_literals;

/// What is known of one submission.
struct Fate {
  std::atomic<int> runs{0};
  std::atomic<int> copies{0};  // Of its callable, now alive.
  bool threw = false;
  bool was_cancelled = false;
  Future<void> future;
};

struct Probe {
  explicit Probe(Fate& of) : fate(&of) { ++fate->copies; }
  Probe(const Probe& other) noexcept : Probe(*other.fate) {}
  ~Probe() { --fate->copies; }
  void operator()() const {
    if (++fate->runs == 1 && reinterpret_cast<std::uintptr_t>(fate) % 7 == 0) std::this_thread::yield();
  }
  Fate* fate;
};

class Storm {
 public:
  Storm(const WorkQueue& queue, const Rejection& policy, unsigned seed)
      : seed_(seed),
        drops_(policy.kind() == Rejection::Kind::discard || policy.kind() == Rejection::Kind::discard_oldest),
        pool_{{.core_threads = seed % 3,
               .max_threads = 3,
               .keep_alive = 20us,
               .core_threads_time_out = seed % 2 == 0,
               .queue = queue,
               .growth = seed % 5 < 2 ? Growth::threads_first : Growth::queue_first,
               .rejection = policy,
               .thread_factory = breakable_factory(is_broken_),
               .on_error = errors_.handler()}} {}

  void run() {
    {
      std::vector<std::jthread> users;
      for (unsigned user = 0; user < fates_.size(); ++user) users.emplace_back([this, user] { act(user); });
    }
    pool_.await_termination();
    for (std::deque<Fate>& fates : fates_) {
      for (Fate& fate : fates) check(fate);
    }
    const Stats stats = pool_.stats();
    CHECK(stats.submitted == submissions_);
    CHECK(stats.submitted == stats.completed + stats.failed + stats.cancelled + stats.rejected);
    CHECK(stats.completed <= runs_);
    CHECK(lost_ <= stats.rejected);
    CHECK(stats.queued + stats.active + stats.threads == 0);
    CHECK(errors_.messages().empty());
  }

 private:
  void act(unsigned user) {
    std::mt19937 random(seed_ * 8 + user);
    std::deque<Fate>& fates = fates_[user];
    const auto end_at = 100 + random() % 200;
    for (unsigned step = 0; step < 300; ++step) {
      const auto dice = random() % 100;
      if (step == end_at && user == 0) {
        end(dice % 2 == 0);
      } else if (dice < 70) {
        submit(fates.emplace_back(), dice % 4);
      } else if (dice < 85 && !fates.empty()) {
        Fate& fate = fates[fates.size() - 1 - random() % std::min<std::size_t>(fates.size(), 4)];
        if (fate.future.valid() && fate.future.cancel()) fate.was_cancelled = true;
      } else {
        retune(random);
      }
    }
  }

  void submit(Fate& fate, std::size_t way) {
    ++submissions_;
    try {
      if (way == 0) pool_.execute(Probe(fate));
      if (way == 1) fate.threw = !pool_.try_execute(Probe(fate));
      if (way >= 2) fate.future = pool_.submit(Probe(fate));
    } catch (const RejectedExecution&) {
      fate.threw = true;
    }
  }

  void retune(std::mt19937& random) {
    const auto max = 1 + random() % 4;
    switch (random() % 6) {
      case 0:
        return pool_.resize(random() % (max + 1), max);
      case 1:
        if (pool_.options().queue.capacity() > 0) pool_.set_queue_capacity(1 + random() % 40);
        return;
      case 2:
        return static_cast<void>(pool_.prestart_core_threads());
      case 3:
        return is_broken_.store(random() % 3 == 0);
      default:
        return std::this_thread::sleep_for(random() % 2 * 60us);
    }
  }

  void end(bool at_once) {
    if (!at_once) return pool_.shutdown();
    for (Task& task : pool_.shutdown_now()) task();
  }

  void check(Fate& fate) {
    int ends = fate.runs + (fate.threw ? 1 : 0) + (fate.was_cancelled ? 1 : 0);
    if (fate.future.valid()) {
      REQUIRE(fate.future.ready());
      try {
        fate.future.get();
        REQUIRE(fate.runs == 1);
      } catch (const Cancelled&) {
        REQUIRE(fate.was_cancelled);
      } catch (const RejectedExecution&) {
        REQUIRE(drops_);
        ++ends;
      }
    } else if (drops_ && ends == 0) {
      ++lost_;
      ++ends;
    }
    REQUIRE(ends == 1);
    REQUIRE(fate.copies == 0);
    runs_ += static_cast<std::uint64_t>(fate.runs);
  }

  const unsigned seed_;
  const bool drops_;
  std::array<std::deque<Fate>, 3> fates_;
  std::atomic<bool> is_broken_{false};
  std::atomic<std::uint64_t> submissions_{0};
  std::uint64_t runs_ = 0;
  std::uint64_t lost_ = 0;  // Tasks without a future that a policy dropped.
  ErrorLog errors_;
  ThreadPoolExecutor pool_;
};

TEST_CASE("each task ends in exactly one way, and each future becomes ready") {
  const Rejection run_it = Rejection::custom([](Task task, RejectReason, ThreadPoolExecutor&) { task(); });
  unsigned seed = 0;
  for (const WorkQueue& queue : {WorkQueue::handoff(), WorkQueue::bounded(4), WorkQueue::unbounded(),
                                 WorkQueue::priority(4), WorkQueue::unordered(4), newest_first(4)}) {
    for (const Rejection& policy :
         {Rejection::abort(), Rejection::caller_runs(), Rejection::discard(), Rejection::discard_oldest(),
          Rejection::block(), Rejection::block_for(50us), run_it}) {
      if (queue.capacity() == 0 && policy.kind() == Rejection::Kind::discard_oldest) continue;
      for (int round = 0; round < 3; ++round) {
        CAPTURE(seed);
        Storm(queue, policy, ++seed).run();
      }
    }
  }
}

TEST_CASE("continuations on their source's own pool are its tasks, and keep their turn in its queue") {
  std::string order;
  const auto add = [&](char letter) { return [&, letter] { order += letter; }; };
  ThreadPoolExecutor pool{{.core_threads = 1, .hooks = {.before_task = add('.')}}};
  Promise<void> start;
  Future<void> last = start.get_future()
                          .then(pool, add('a'))
                          .then(pool, add('b'))
                          .then(pool, [&] { pool.execute(add('d')), add('c')(); })
                          .then(pool, add('e'))
                          .then(pool, [&] { pool.shutdown(); })
                          .then(pool, add('x'));
  start.set_value();
  CHECK(refusal_of([&] { last.get(); }) == RejectReason::shut_down);
  pool.await_termination();
  CHECK(order == ".a.b.c.d.e.");
  CHECK(pool.stats().submitted == 7);
  CHECK(pool.stats().completed == 6);
}

TEST_CASE("a continuation on its source's own pool starts a thread below the core size") {
  ThreadPoolExecutor pool{{.core_threads = 2}};
  Promise<void> start;
  Future<void> last = start.get_future().then(pool, do_nothing).then(pool, do_nothing);
  start.set_value();
  last.get();
  CHECK(pool.stats().threads == 2);
}

}  // namespace accounting_test
