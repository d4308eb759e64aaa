#include "machine.hpp"

#include "shadow.hpp"
#include "threads.hpp"

namespace model {
namespace {

Threads threads;
Shadow shadow;
std::int64_t clock_time = 0;

/// What each thread did before its last light barrier, and what heavy barriers have ordered before its next.
struct Barriers {
  rl::sync_var<most_threads> light;
  rl::sync_var<most_threads> heavy;
} barriers;

struct Execution : rl::test_suite<Execution, most_threads> {
  static void before() {
    run.random = ++run.executions;
    run.events = 0;
    clock_time = 0;
    ::new (&barriers) Barriers;
    shadow.reset();
    threads.reset();
    run.is_active = true;
  }
  static void thread(unsigned index) { threads.live(static_cast<int>(index)); }
  static void after() {
    shadow.check_for_leaks();
    run.is_active = false;
  }
};

std::memory_order order_at(Step step, std::memory_order order, Site site) {
  return is_weakened(step, site) ? run.weakening->order : order;
}

unsigned relacy_load(History& history, std::memory_order order) {
  if (order == std::memory_order_relaxed) return self().atomic_load_relaxed(&history.clocks);
  if (order == std::memory_order_seq_cst) return self().atomic_load_seq_cst(&history.clocks);
  return self().atomic_load_acquire(&history.clocks);
}

unsigned relacy_store(History& history, std::memory_order order) {
  if (order == std::memory_order_relaxed) return self().atomic_store_relaxed(&history.clocks);
  if (order == std::memory_order_seq_cst) return self().atomic_store_seq_cst(&history.clocks);
  return self().atomic_store_release(&history.clocks);
}

unsigned relacy_update(History& history, std::memory_order order) {
  bool is_aba = false;
  if (order == std::memory_order_relaxed) return self().atomic_rmw_relaxed(&history.clocks, is_aba);
  if (order == std::memory_order_release) return self().atomic_rmw_release(&history.clocks, is_aba);
  if (order == std::memory_order_acq_rel) return self().atomic_rmw_acq_rel(&history.clocks, is_aba);
  if (order == std::memory_order_seq_cst) return self().atomic_rmw_seq_cst(&history.clocks, is_aba);
  return self().atomic_rmw_acquire(&history.clocks, is_aba);
}

/// The load of a compare-and-exchange that fails.
void relacy_miss(History& history, std::memory_order order) {
  if (order == std::memory_order_relaxed || order == std::memory_order_release) {
    self().atomic_load_relaxed_rmw(&history.clocks);
  } else {
    self().atomic_load_acquire_rmw(&history.clocks);
  }
}

History& begin_step(Word word) {
  threads.maybe_switch();
  return shadow.history_of(word);
}

void put(Word word, History& history, unsigned index, std::uint64_t value) {
  value &= ~std::uint64_t{0} >> (64 - 8 * word.size);
  history.newest = history.values[index] = value;
  std::memcpy(word.address, &value, word.size);
}

std::uint64_t apply(Update how, std::uint64_t value, std::uint64_t operand) {
  switch (how) {
    case Update::add:
      return value + operand;
    case Update::subtract:
      return value - operand;
    case Update::bit_and:
      return value & operand;
    case Update::bit_or:
      return value | operand;
    case Update::exchange:
      break;
  }
  return operand;
}

void see_newer_values() { self().last_yield_ = self().own_acq_rel_order_; }

}  // namespace

Verdict explore(void (*scenario)(), std::uint64_t executions, const Weakening* weakening) {
  run.scenario = scenario;
  run.weakening = weakening;
  run.executions = 0;
  run.fault = nullptr;
  rl::ostringstream ignored;
  rl::test_params params;
  params.iteration_count = executions;
  params.execution_depth_limit = ~0U;
  params.output_stream = params.progress_stream = &ignored;
  const rl::test_result_e result =
      rl::run_test<Execution, rl::random_scheduler<most_threads>>(params, ignored, false);
  run.is_active = false;
  threads.leave();
  if (result == rl::test_result_deadlock) run.fault = "hang";
  if (result != rl::test_result_success && run.fault == nullptr) run.fault = rl::test_result_str(result);
  return {run.fault, run.executions};
}

void print_trace() {
  for (std::size_t i = run.events - std::min(run.events, Run::trace_length); i < run.events; ++i) {
    const Run::Event& event = run.trace[i % Run::trace_length];
    const char* slash = std::strrchr(event.site.file_name(), '/');
    std::printf("  thread %d: %-7s %14p %16llx  %s:%u\n", event.thread, event.what, event.address,
                static_cast<unsigned long long>(event.value), slash != nullptr ? slash + 1 : "",
                event.site.line());
  }
}

void fail(const char* fault, Site site) {
  run.is_active = false;
  run.fault = fault;
  run.trace[run.events++ % Run::trace_length] = {self().index_, "FAULT", nullptr, 0, site};
  rl::ctx().fail_test(fault, rl::test_result_user_assert_failed, RL_INFO);
  std::abort();
}

// SplitMix64.
unsigned choose(unsigned bound) {
  std::uint64_t bits = run.random += 0x9E37'79B9'7F4A'7C15U;
  bits = (bits ^ bits >> 30U) * 0xBF58'476D'1CE4'E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D0'49BB'1331'11EBU;
  return static_cast<unsigned>((bits >> 32U) * bound >> 32U);
}

void read(const void* address) {
  if (run.is_active && !Locals::contains(address)) shadow.read(address);
}

void write(const void* address) {
  if (run.is_active && !Locals::contains(address)) shadow.write(address);
}

void on_allocate(void* block, std::size_t size) {
  if (run.is_active) shadow.on_allocate(block, size);
}

bool on_free(void* block) { return run.is_active && shadow.on_free(block); }

std::uint64_t load(Word word, std::memory_order order, Site site) {
  History& history = begin_step(word);
  const std::uint64_t value = history.values[relacy_load(history, order_at(Step::load, order, site))];
  record(value == history.newest ? "load" : "stale", word.address, value, site);
  return value;
}

void store(Word word, std::uint64_t value, std::memory_order order, Site site) {
  History& history = begin_step(word);
  put(word, history, relacy_store(history, order_at(Step::store, order, site)), value);
  record("store", word.address, value, site);
}

std::uint64_t update(Word word, Update how, std::uint64_t operand, std::memory_order order, Site site) {
  History& history = begin_step(word);
  const std::uint64_t found = history.newest;
  put(word, history, relacy_update(history, order_at(Step::update, order, site)), apply(how, found, operand));
  record("update", word.address, history.newest, site);
  return found;
}

std::uint64_t compare_exchange(Word word, std::uint64_t expected, std::uint64_t value,
                               std::memory_order order, Site site) {
  History& history = begin_step(word);
  const std::uint64_t found = history.newest;
  order = order_at(Step::update, order, site);
  found == expected ? put(word, history, relacy_update(history, order), value) : relacy_miss(history, order);
  record(found == expected ? "update" : "miss", word.address, history.newest, site);
  return found;
}

// Relacy's own system-wide fence would order a thread that has no light barrier, and so hide a missing one.
void light_barrier(Site site) {
  threads.expose();
  if (is_weakened(Step::barrier, site)) return;
  barriers.light.release(&self());
  barriers.heavy.acquire(&self());
}

void heavy_barrier(Site site) {
  threads.maybe_switch();
  if (is_weakened(Step::barrier, site)) return;
  barriers.heavy.release(&self());
  barriers.light.acquire(&self());
  record("barrier", nullptr, 0, site);
}

bool futex_wait(void* word, std::uint32_t expected, std::int64_t deadline, Site site) {
  const bool is_unchanged = begin_step({word, sizeof expected}).newest == expected;
  record(is_unchanged ? "sleep" : "awake", word, expected, site);
  const bool in_time = !is_unchanged || threads.sleep_on(word, deadline != INT64_MAX, choose(8) == 0);
  if (!in_time) clock_time = std::max(clock_time, deadline);
  see_newer_values();
  return in_time;
}

void futex_wake(const void* word, int count, Site site) {
  threads.maybe_switch();
  if (is_weakened(Step::wake, site)) return;
  record("wake", word, 0, site);
  threads.wake(word, count);
}

void yield() {
  see_newer_values();
  threads.expose();
  threads.maybe_switch();
}

std::int64_t nanoseconds_now() { return clock_time += 1000; }

int start_thread(void* (*body)(void*), void* argument) { return threads.start(body, argument); }
void join_thread(int thread) { threads.join(thread); }
void detach_thread(int thread) { threads.detach(thread); }
int this_thread() { return self().index_; }

Stack this_stack() { return {self().fiber_.fib.uc_stack.ss_sp, self().fiber_.fib.uc_stack.ss_size}; }

}  // namespace model
