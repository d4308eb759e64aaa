// The ends of a process, fork(), and libraries that come and go.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "scenario.hpp"

namespace scenario {
namespace {

using namespace std::chrono_literals;

/// Keeps a pool busy with short tasks until it shuts down.
void keep_busy(test::Pool& pool) {
  try {
    pool.execute([&pool] { keep_busy(pool); });
  } catch (const filch::RejectedExecution&) {
  }
}

// Constructed before the first use of any pool, and so destroyed after everything that the use made.
struct LastWords {
  bool is_armed = false;
  ~LastWords() {
    if (!is_armed) return;
    EXPECT(common_pool_works());
    for (const test::PoolKind kind : test::pool_kinds)
      EXPECT(test::Shape{kind, 2}.make()->submit(seven).get() == 7);
  }
} last_words;

const Named first_use_at_exit("first-use-in-static-destructor", [] { last_words.is_armed = true; });

const Named use_at_exit("use-in-static-destructor", [] {
  last_words.is_armed = true;
  EXPECT(common_pool_works());
});

// The argument picks the pool whose task exits; 3 is the common pool.
const Named exit_from_task("exit-from-task", [] {
  last_words.is_armed = true;
  static std::vector<std::shared_ptr<test::Pool>> pools;
  for (const test::PoolKind kind : test::pool_kinds) pools.push_back(test::Shape{kind, 2}.make());
  for (const auto& pool : pools) pool->execute(common_pool_works);
  const std::size_t index = std::stoul(arguments[0]);
  test::Pool& pool = index < pools.size() ? *pools[index] : filch::ForkJoinPool::common();
  filch::Promise<void> is_submitted;
  const auto exits = pool.submit([go = is_submitted.get_future()] {
    go.wait();
    std::exit(0);
  });
  is_submitted.set_value();
  exits.wait();
  EXPECT(false);
});

const Named fork_while_busy("fork-while-busy", [] {
  std::vector<std::shared_ptr<test::Pool>> pools;
  for (const test::PoolKind kind : test::pool_kinds)
    keep_busy(*pools.emplace_back(test::Shape{kind, 2}.make()));
  EXPECT(common_pool_works());
  const std::jthread forker([](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT(common_pool_works());
  });
  const auto stalled = test::Shape{test::PoolKind::thread_pool, 1}.make();
  const test::Stall stall(*stalled, 1);
  const filch::Future<int> queued = stalled->submit(seven);

  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      EXPECT(common_pool_works());
      for (const auto& pool : pools) {
        EXPECT(throws<std::logic_error>([&] { pool->execute(seven); }));
        EXPECT(throws<std::logic_error>([&] { pool->wait_idle(); }));
        EXPECT(throws<std::logic_error>([&] { pool->shutdown_now(); }));
        EXPECT(throws<std::logic_error>([&] { return pool->stats(); }));
      }
      EXPECT(throws<std::logic_error>([&] { queued.wait(); }));
      pools.clear();
      for (const test::PoolKind kind : test::pool_kinds)
        EXPECT(test::Shape{kind, 2}.make()->submit(seven).get() == 7);
      std::exit(0);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  }
  for (const auto& pool : pools) {
    EXPECT(pool->submit(seven).get() == 7);
    pool->shutdown();
    pool->await_termination();
  }
});

class Plugin {
 public:
  explicit Plugin(const char* path) : handle_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    EXPECT(handle_ != nullptr);
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin() { dlclose(handle_); }

  template <class... Pools>
  [[nodiscard]] int work(const char* name = "plugin_work", Pools&... pools) const {
    return reinterpret_cast<int (*)(Pools&...)>(dlsym(handle_, name))(pools...);
  }
  [[nodiscard]] filch::ForkJoinPool* current_pool() const {
    return reinterpret_cast<filch::ForkJoinPool* (*)()>(dlsym(handle_, "plugin_current_pool"))();
  }

 private:
  void* handle_;
};

const Named unload("dlclose", [] {
  for (const char* name : {"plugin_work", "plugin_continue", "plugin_gather"}) {
    for (int round = 0; round < 300; ++round) EXPECT(Plugin(arguments[0]).work(name) == 7);
  }
  filch::ScheduledThreadPoolExecutor timers;
  for (const char* name : {"plugin_time", "plugin_relay", "plugin_repeat"}) {
    for (int round = 0; round < 300; ++round) EXPECT(Plugin(arguments[0]).work(name, timers) == 7);
  }
  EXPECT(dlopen(arguments[0], RTLD_NOW | RTLD_NOLOAD) == nullptr);
  EXPECT(common_pool_works());
});

const Named two_libraries("two-libraries", [] {
  const Plugin plugins[]{Plugin(arguments[0]), Plugin(arguments[1])};
  filch::ForkJoinPool own;
  for (const Plugin& plugin : plugins) {
    EXPECT(plugin.work() == 7);
    EXPECT(plugin.current_pool() == &filch::ForkJoinPool::common());
    EXPECT(own.invoke([&] { return plugin.current_pool(); }) == &own);
  }
});

}  // namespace
}  // namespace scenario
