#include <filch/thread.hpp>

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filch/detail/os.hpp>
#include <filch/detail/parker.hpp>
#include <filch/detail/start_gate.hpp>
#include <filch/options.hpp>
#include <memory>
#include <system_error>

namespace filch {
namespace detail::os {
namespace {

constinit thread_local const Heritage::Bequest* bequeathed = nullptr;

/// An affinity mask as wide as the kernel can be built for.
struct CpuMask {
  static constexpr int capacity = 8192;
  static constexpr std::size_t bytes = capacity / 8;
  cpu_set_t sets[capacity / CPU_SETSIZE]{};
};

void check(int error, const char* what) {
  if (error != 0) throw std::system_error(error, std::generic_category(), what);
}

std::string short_name(const std::string& name) {
  constexpr std::size_t limit = 15;
  if (name.size() <= limit) return name;
  const std::size_t dash = name.find_last_not_of("0123456789");
  const bool numbered = dash != std::string::npos && name[dash] == '-' && name.size() - dash < limit;
  const std::string number = numbered ? name.substr(dash) : "";
  std::size_t kept = limit - number.size();
  // Never cut a UTF-8 character in two.
  while (kept > 0 && (static_cast<unsigned char>(name[kept]) & 0xC0U) == 0x80U) --kept;
  return name.substr(0, kept) + number;
}

/// Only a thread can set its own nice value, so its creator waits to hear how that went.
struct NiceRequest {
  int value;
  int error = 0;
  Parker answered{};
};

struct Launch {
  Task body;
  std::string name;
  sigset_t signal_mask;
  NiceRequest* nice;
};

void* thread_main(void* argument) {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(argument));
  if (!launch->name.empty()) pthread_setname_np(pthread_self(), launch->name.c_str());
  if (NiceRequest* nice = launch->nice) {
    const int error = setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), nice->value) == 0 ? 0 : errno;
    nice->error = error;
    nice->answered.unpark();
    if (error != 0) return nullptr;
  }
  pthread_sigmask(SIG_SETMASK, &launch->signal_mask, nullptr);
  launch->body();
  return nullptr;
}

void set_cpus(pthread_attr_t& attributes, const std::vector<int>& cpus) {
  CpuMask mask;
  for (const int cpu : cpus) {
    CPU_SET_S(static_cast<std::size_t>(Count(cpu).checked("cpus", 0, CpuMask::capacity - 1)), CpuMask::bytes,
              mask.sets);
  }
  check(pthread_attr_setaffinity_np(&attributes, CpuMask::bytes, mask.sets),
        "filch: cannot set a thread's CPUs");
}

/// Starts the thread with every signal blocked, so that none reaches it before it has its own mask.
int create(pthread_t& handle, const ThreadSpec& spec, const std::vector<int>& cpus, Launch& launch) {
  pthread_attr_t attributes;
  check(pthread_attr_init(&attributes), "filch: cannot start a thread");
  const std::unique_ptr<pthread_attr_t, int (*)(pthread_attr_t*)> destroyer(&attributes,
                                                                            pthread_attr_destroy);
  if (spec.stack_size != 0 && pthread_attr_setstacksize(&attributes, spec.stack_size) != 0) {
    refuse_option("stack_size", std::to_string(spec.stack_size), "is below the system's minimum");
  }
  if (!cpus.empty()) set_cpus(attributes, cpus);
  sigset_t all;
  sigset_t mine;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mine);
  const int error = pthread_create(&handle, &attributes, thread_main, &launch);
  pthread_sigmask(SIG_SETMASK, &mine, nullptr);
  return error;
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask;
  check(sched_getaffinity(0, CpuMask::bytes, mask.sets) == 0 ? 0 : errno,
        "filch: cannot read the CPU affinity");
  std::vector<int> cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(CpuMask::bytes, mask.sets));
  for (std::size_t cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, CpuMask::bytes, mask.sets)) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

std::thread::native_handle_type own_thread() noexcept { return pthread_self(); }

constinit std::uint32_t fork_generation = 0;

Heritage::Heritage() : cpus_(allowed_cpus()) {
  [[maybe_unused]] static const int counts_forks = pthread_atfork(nullptr, nullptr, [] {
    ++fork_generation;
    SharedBlocks::repair_after_fork();
  });
  pthread_sigmask(SIG_SETMASK, nullptr, &signal_mask_);
}

Heritage::Bequest::Bequest(const Heritage& passed_on, StartGate& start) noexcept
    : heritage(passed_on), gate(start), outer_(std::exchange(bequeathed, this)) {}
Heritage::Bequest::~Bequest() { bequeathed = outer_; }

}  // namespace detail::os

Thread::Thread(const ThreadSpec& spec, Task body) {
  using namespace detail::os;
  if (!body) detail::refuse_option("body", "empty", "a thread needs something to run");
  NiceRequest nice{.value = static_cast<int>(Count(spec.nice.value_or(0)).checked("nice", -20, 19))};
  const Heritage heritage = bequeathed != nullptr ? bequeathed->heritage : Heritage();
  std::unique_ptr<Launch> launch(new Launch{std::move(body), short_name(spec.name), heritage.signal_mask(),
                                            spec.nice ? &nice : nullptr});

  pthread_t handle{};
  const std::vector<int>& cpus = spec.cpus.empty() ? heritage.cpus() : spec.cpus;
  int error = create(handle, spec, cpus, *launch);
  // A container can be moved to other CPUs while a pool lives; the inherited ones are then gone.
  if (error == EINVAL && cpus == heritage.cpus()) error = create(handle, spec, {}, *launch);
  check(error, "filch: cannot start a thread");
  static_cast<void>(launch.release());

  if (spec.nice) nice.answered.park();
  if (nice.error != 0) pthread_join(handle, nullptr);
  check(nice.error, "filch: cannot set a thread's nice value");
  handle_ = handle;
}

Thread& Thread::operator=(Thread&& other) noexcept {
  if (this != &other) {
    join();
    handle_ = std::exchange(other.handle_, std::nullopt);
  }
  return *this;
}

void Thread::join() noexcept {
  if (!handle_ || pthread_equal(*handle_, pthread_self()) != 0) return detach();
  const auto* in_factory = detail::os::bequeathed;
  if (in_factory != nullptr) in_factory->gate.on_join(*handle_);
  pthread_join(*handle_, nullptr);
  if (in_factory != nullptr) in_factory->gate.on_joined();
  handle_.reset();
}

void Thread::detach() noexcept {
  if (handle_) pthread_detach(*handle_);
  handle_.reset();
}

Thread start_thread(const ThreadSpec& spec, Task body) { return {spec, std::move(body)}; }

}  // namespace filch
