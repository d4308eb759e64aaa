// Thread, and how pools start theirs.
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "rig.hpp"

namespace test {
namespace {

std::string own_name() {
  char name[16]{};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return name;
}

std::vector<int> own_cpus() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

bool is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  return sigismember(&mask, signal) == 1;
}

void block(int signal) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, signal);
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
}

/// Runs `body` on a new thread, to its end.
void on_thread(const filch::ThreadSpec& spec, const std::function<void()>& body) {
  filch::Thread(spec, std::ref(body)).join();
}

}  // namespace

TEST_CASE("a thread's name is cut to 15 bytes, keeping its number and whole characters") {
  const std::pair<const char*, const char*> cases[]{{"short-1", "short-1"},
                                                    {"a-very-long-pool-name-123", "a-very-long-123"},
                                                    {"a name without a number", "a name without "},
                                                    {"ääääääääää-1", "ääääää-1"}};
  for (const auto& names : cases)
    on_thread({.name = names.first}, [&] { CHECK(own_name() == names.second); });
}

TEST_CASE("a thread gets its stack size, CPU set and nice value, and its creator's signal mask") {
  const std::vector<int> last_cpu{own_cpus().back()};
  on_thread({.stack_size = 40 << 20, .cpus = last_cpu, .nice = 19}, [&] {
    pthread_attr_t attributes;
    std::size_t stack_size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &stack_size);
    pthread_attr_destroy(&attributes);
    CHECK(stack_size >= 40 << 20);
    CHECK(own_cpus() == last_cpu);
    CHECK(getpriority(PRIO_PROCESS, static_cast<id_t>(gettid())) == 19);
    block(SIGUSR1);
    on_thread({}, [] { CHECK((is_blocked(SIGUSR1) && !is_blocked(SIGUSR2))); });
  });
}

TEST_CASE("a bad ThreadSpec is refused by name, and the body never runs") {
  const auto refusal = [](const filch::ThreadSpec& spec) {
    return message_of([&] { on_thread(spec, never_runs); });
  };
  CHECK(refusal({.stack_size = 1}).starts_with("filch: stack_size = 1:"));
  CHECK(refusal({.cpus = {-1}}).starts_with("filch: cpus = -1:"));
  CHECK(refusal({.nice = 20}).starts_with("filch: nice = 20:"));
  CHECK_THROWS_AS(on_thread({.cpus = {8191}}, never_runs), std::system_error);
  CHECK_THROWS_AS(filch::Thread({}, {}), std::invalid_argument);
}

TEST_CASE("a Thread joins when it is destroyed or assigned to") {
  int runs[2]{};
  {
    filch::Thread thread({}, [&] { ++runs[0]; });
    thread = filch::Thread({}, [&] { ++runs[1]; });
    CHECK(runs[0] == 1);
    CHECK(thread.joinable());
  }
  CHECK(runs[1] == 1);
  CHECK_FALSE(filch::Thread().joinable());
}

TEST_CASE("a pool's threads start on demand, come from its factory and are named after it") {
  for_each_pool([](Rig& rig) {
    std::atomic<int> starts = 0;
    rig.remake({.name = "a-very-long-pool-name",
                .thread_factory = [&](const filch::ThreadSpec& spec, filch::Task body) {
                  ++starts;
                  return filch::Thread{spec, std::move(body)};
                }});
    CHECK(starts == 0);
    CHECK(rig.pool->submit(own_name).get().starts_with("a-very-long-p-"));
    rig.pool.reset();
    CHECK(starts >= 1);
  });
}

TEST_CASE("prestarting ends although core threads time out at once") {
  filch::ThreadPoolExecutor pool{
      {.core_threads = 64, .keep_alive = std::chrono::nanoseconds(1), .core_threads_time_out = true}};
  CHECK(pool.prestart_core_threads() == 64);
}

TEST_CASE("a pool's threads get the signal mask and CPUs of its construction, whoever submits") {
  for_each_pool([](Rig& rig) {
    const std::vector<int> cpus = own_cpus();
    on_thread({.cpus = {cpus.front()}}, [&] {
      block(SIGUSR1);
      rig.remake({});
    });
    on_thread({.cpus = {cpus.back()}}, [&] {
      block(SIGUSR2);
      rig.on_last_thread([&] {
        CHECK(own_cpus() == std::vector{cpus.front()});
        CHECK((is_blocked(SIGUSR1) && !is_blocked(SIGUSR2)));
      });
    });
  });
}

}  // namespace test
