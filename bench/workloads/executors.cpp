// Independent tasks that outside threads submit.
#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>

#include "adapters/executor.hpp"

namespace bench::executors {

using namespace std::chrono_literals;

thread_local bool is_producer = false;

/// Counts finished tasks without a contended write, which would cost more than submitting them does.
class Progress {
 public:
  void advance() {
    static std::atomic<std::size_t> threads{0};
    thread_local const std::size_t thread = threads++;
    if (is_producer) ran_inline_ = true;
    ++slots_[thread % slots_.size()].count;
  }

  /// Whether exactly `tasks` ran, none of them on a producer. It waits until there are that many.
  bool reaches(std::int64_t tasks) {
    while (total() < tasks) std::this_thread::sleep_for(50us);
    return total() == tasks && !ran_inline_;
  }

  alignas(128) std::atomic<int> unfinished{0};  ///< For a producer that limits them.

 private:
  struct alignas(128) Slot {
    std::atomic<std::int64_t> count{0};
  };

  std::int64_t total() {
    std::int64_t sum = 0;
    for (const Slot& slot : slots_) sum += slot.count;
    return sum;
  }

  std::array<Slot, 256> slots_;
  std::atomic<bool> ran_inline_{false};
};

// What a producer submits as its i-th task.

struct Tiny {
  void operator()(auto& pool, Progress& progress, int /*i*/) const {
    pool.execute([&progress] { progress.advance(); });
  }
};

struct WithCapture {
  void operator()(auto& pool, Progress& progress, int i) const {
    pool.execute([&progress, i, numbers = std::array<int, 47>{i}] {
      if (numbers[0] == i) progress.advance();
    });
  }
};

/// Its move constructor is not trivial, as with any smart pointer or string.
struct WithString {
  void operator()(auto& pool, Progress& progress, int /*i*/) const {
    pool.execute([&progress, text = std::string("short")] {
      if (!text.empty()) progress.advance();
    });
  }
};

struct TenMicroseconds {
  void operator()(auto& pool, Progress& progress, int /*i*/) const {
    pool.execute([&progress] {
      const auto end = std::chrono::steady_clock::now() + 10us;
      while (std::chrono::steady_clock::now() < end) {
      }
      progress.advance();
    });
  }
};

/// The peers have no priority for a task, and queue it plainly.
struct EightPriorities : Tiny {
  using Tiny::operator();
  void operator()(Pool<Priority>& pool, Progress& progress, int i) const {
    pool.execute({.priority = i % 8}, [&progress] { progress.advance(); });
  }
};

/// A hand-off's back-pressure for every contestant: the peers' producer waits for a permit.
struct HeldBack : Tiny {
  using Tiny::operator();
  template <class Peer>
    requires(!std::same_as<Peer, Handoff>)
  void operator()(Pool<Peer>& pool, Progress& progress, int /*i*/) const {
    for (; progress.unfinished >= pool.threads; std::this_thread::yield()) {
    }
    ++progress.unfinished;
    pool.execute([&progress] { --progress.unfinished, progress.advance(); });
  }
};

/// Times `producers` threads that submit `row.items` tasks between them, until all have run.
template <class Ours, class Submit = Tiny>
void add_flood(Row row, int producers) {
  const int each = static_cast<int>(row.items) / producers;
  add<Ours, TbbExecutor, Asio>(std::move(row), [=]<class Runtime>(Runtime, Trial& trial) {
    Progress progress;
    Pool<Runtime> pool(trial.threads());
    std::int64_t submitted = 0;
    trial.time([&] {
      std::vector<std::jthread> threads;
      for (int producer = 0; producer < producers; ++producer) {
        threads.emplace_back([&] {
          is_producer = true;
          for (int i = 0; i < each; ++i) Submit{}(pool, progress, i);
        });
      }
      threads.clear();
      trial.check(progress.reaches(submitted += each * producers));
    });
  });
}

template <class Ours>
void add_execute(const std::string& name) {
  for (const int producers : {1, 4}) {
    add_flood<Ours>({.name = "execute/" + name + (producers == 1 ? "/1 producer" : "/4 producers"),
                     .must = {3, Tbb::name},
                     .goal = {7, Tbb::name},
                     .items = 1e6},
                    producers);
  }
  add_flood<Ours>({.name = "execute/" + name + "/16 producers", .items = 1e6, .extra = true}, 16);
}

template <class Ours>
void add_round_trip(const std::string& name, bool extra = false) {
  add<Ours, TbbExecutor, Asio>(
      {.name = "submit.get/" + name, .must = {4, Tbb::name}, .goal = {10, Tbb::name}, .extra = extra},
      []<class Runtime>(Runtime, Trial& trial) {
        Pool<Runtime> pool(trial.threads());
        const std::thread::id caller = std::this_thread::get_id();
        trial.time(
            [&] { trial.check(pool.submit([] { return std::this_thread::get_id(); }).get() != caller); });
      });
}

constexpr int chain_length = 10'000;

int continue_chain(Pool<Fifo>& pool) {
  filch::Future<int> last = pool.submit([] { return 0; });
  for (int link = 0; link < chain_length; ++link)
    last = std::move(last).then(pool, [](int n) { return n + 1; });
  return last.get();
}

/// Each task submits the next.
int post_chain(auto& pool) {
  struct Link {
    decltype(pool) executor;
    std::promise<int>* end;
    int n;
    void operator()() const {
      if (n < chain_length) return executor.execute(Link{executor, end, n + 1});
      std::promise<int>(std::move(*end)).set_value(n);
    }
  };
  std::promise<int> end;
  std::future<int> last = end.get_future();
  pool.execute(Link{pool, &end, 0});
  return last.get();
}

int continue_chain(auto& pool) { return post_chain(pool); }

void add_chain(const char* name, auto run) {
  add<Fifo, TbbExecutor, Asio>({.name = name, .items = chain_length, .extra = true},
                               [=]<class Runtime>(Runtime, Trial& trial) {
                                 Pool<Runtime> pool(trial.threads());
                                 trial.time([&] { trial.check(run(pool) == chain_length); });
                               });
}

const Family rows{[] {
  add_execute<Fifo>("FIFO");
  add_execute<Unordered>("unordered");
  add_execute<ForkJoin>("ForkJoinPool");
  add_round_trip<Fifo>("FIFO");
  add_round_trip<ForkJoin>("ForkJoinPool");
  add_round_trip<Handoff>("hand-off", true);

  add_flood<Fifo, WithCapture>({.name = "execute/200-byte capture", .items = 3e5, .extra = true}, 1);
  add_flood<Fifo, WithString>({.name = "execute/string capture", .items = 3e5, .extra = true}, 1);
  add_flood<Fifo, TenMicroseconds>({.name = "execute/10 us tasks", .items = 2e4, .extra = true}, 1);
  add_flood<Priority, EightPriorities>({.name = "execute/priority", .items = 3e5, .extra = true}, 1);
  // The peers queue these without bound, while filch makes the producer wait for a worker or for room.
  add_flood<Handoff>({.name = "execute/hand-off", .items = 2e4, .extra = true}, 1);
  add_flood<Handoff, HeldBack>({.name = "execute/hand-off, peers held back", .items = 2e4, .extra = true}, 1);
  add_flood<Bounded<8>>({.name = "execute/queue of 8", .items = 1e5, .extra = true}, 1);
  add_flood<Bounded<64>>({.name = "execute/queue of 64", .items = 1e5, .extra = true}, 1);
  add_chain("execute/chain", [](auto& pool) { return post_chain(pool); });
  // The peers have no `then`, so they make no futures here.
  add_chain("then/chain", [](auto& pool) { return continue_chain(pool); });
}};

}  // namespace bench::executors
