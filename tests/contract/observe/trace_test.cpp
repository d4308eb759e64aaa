#include <filch/manual_clock.hpp>
#include <filch/trace.hpp>
#include <system_error>

#include "support/helpers.hpp"
#include "support/pools.hpp"
#include "support/shell.hpp"

using namespace std::chrono_literals;

namespace {

/// Has Python parse a trace strictly, check that its slices nest, and evaluate `question`.
std::string ask_trace(const test::ScratchFile& file, const std::string& question) {
  return test::run_command("python3 - '" + file.path + R"(' <<'END'
import collections, json, sys
trace = json.load(open(sys.argv[1], encoding="utf-8"))
events = trace["traceEvents"]
depth = collections.Counter()
for e in events:
    depth[e.get("tid")] += {"B": 1, "E": -1}.get(e["ph"], 0)
    assert depth[e.get("tid")] >= 0 and e.get("ts", 0) >= 0
assert not any(depth.values())
def of(cat, ph="B"): return [e for e in events if e.get("cat") == cat and e["ph"] == ph]
def names(cat): return [e["name"] for e in of(cat)]
threads = {e["tid"]: e["args"]["name"] for e in events if e.get("name") == "thread_name"}
print()" + question + ", end='')\nEND\n")
      .text;
}

}  // namespace

TEST_CASE("a trace has each pool's tasks, by name, on named threads") {
  for (const test::PoolKind kind : test::pool_kinds) {
    const test::ScratchFile file;
    filch::Trace trace(file.path);
    {
      const auto pool = test::Shape{kind, 1}.make({.name = "io"});
      pool->execute([] {});
      CHECK(pool->submit(filch::named("answer", [] { return 42; })).get() == 42);
    }
    CHECK(trace.finish() == 0);
    CHECK(ask_trace(file, "names('task'), names('named'), threads[of('named')[0]['tid']]") ==
          "['io', 'io'] ['answer'] io-1");
  }
}

TEST_CASE("a trace has steals, sleeps and the queue's depth") {
  const test::ScratchFile file;
  filch::Trace trace(file.path);
  filch::ForkJoinPool pool{{.name = "cpu", .parallelism = 2}};
  std::latch stolen(1);
  pool.invoke([&] { filch::join([&] { stolen.wait(); }, [&] { stolen.count_down(); }); });

  filch::ThreadPoolExecutor single{{.core_threads = 1}};
  test::Stall stall(single, 1);
  single.execute([] {});
  single.execute([] {});
  std::this_thread::sleep_for(1ms);  // Longer than the time between samples.
  single.execute([] {});
  stall.release();
  single.shutdown();
  single.await_termination();
  filch::Promise<void> unkept;
  CHECK(unkept.get_future().wait_for(1ms) == std::future_status::timeout);
  trace.finish();
  CHECK(ask_trace(file,
                  "len(of('steal', 'i')), names('forks'), len(of('sleep')) > 0,"
                  "max(e['args']['queued'] for e in of('queue', 'C'))") == "1 ['cpu forks'] True 3");
}

TEST_CASE("a trace shows how late a timer was") {
  const test::ScratchFile file;
  filch::ManualClock clock;
  filch::ScheduledThreadPoolExecutor timers{{.clock = &clock}};
  filch::Trace trace(file.path);
  const auto timer = timers.schedule(10ms, [] {});
  clock.jump(13ms);
  trace.finish();
  CHECK(ask_trace(file, "[e['args']['late_us'] for e in of('timer', 'b')], len(of('timer', 'e'))") ==
        "[3000] 1");
}

TEST_CASE("a trace is valid JSON whatever bytes a name holds") {
  const test::ScratchFile file;
  {
    const filch::Trace trace(file.path);
    filch::ThreadPoolExecutor pool{{.name = "\xFF\"\\\x01 long enough \xE2\x82\xAC"}};
    pool.execute(filch::named(test::awkward_name, [] {}));
    filch::named(std::string(100'000, 'x'), [] {})();
  }
  CHECK(ask_trace(file, R"(sorted(names('named')) == ['q"b\\n\n\t\0\xe9' + '\ufffd' * 8, 'x' * 256])") ==
        "True");
}

TEST_CASE("a full trace drops later events and says how many") {
  const test::ScratchFile file;
  filch::Trace trace(file.path, {.max_bytes = 4096});
  for (int call = 0; call < 1000; ++call) filch::named("call", [] {})();
  const std::uint64_t dropped = trace.finish();
  CHECK(dropped > 1800);
  CHECK(dropped < 2000);
  CHECK(ask_trace(file, "trace['otherData']['dropped_events'], events[-1]['name']") ==
        std::to_string(dropped) + " trace full: " + std::to_string(dropped) + " events dropped");
}

TEST_CASE("traces may start and finish while tasks run") {
  const test::ScratchFile file;
  filch::ThreadPoolExecutor pool{filch::presets::fixed(2)};
  for (int thread = 0; thread < 2; ++thread) {
    pool.execute([](const std::stop_token& stop) {
      while (!stop.stop_requested()) filch::named("turn", [] { std::this_thread::yield(); })();
    });
  }
  for (int round = 0; round < 20; ++round) {
    const filch::Trace trace(file.path, {.max_bytes = 16'384});
    std::this_thread::yield();
  }
  pool.shutdown_now();
  CHECK(ask_trace(file, "set(names('named')) <= {'turn'}") == "True");
}

TEST_CASE("a trace refuses what it cannot do, and says why") {
  const test::ScratchFile file;
  CHECK(test::message_of([&] { filch::Trace{file.path + "/missing/out.json"}; }).find("missing/out.json") !=
        std::string::npos);
  CHECK_THROWS_AS(filch::Trace(file.path, {.max_bytes = -1}), std::invalid_argument);
  CHECK_THROWS_AS(filch::Trace("/dev/full").finish(), std::system_error);
  const filch::Trace first(file.path);
  CHECK_THROWS_AS(filch::Trace{file.path}, std::logic_error);
}

TEST_CASE("FILCH_TRACE records a whole run, beside the program's own traces") {
  const test::ScratchFile file;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  CHECK(test::run_command("FILCH_TRACE='" + file.path + "' $MESON_EXE_WRAPPER '" + program +
                          "' -tc='a trace has each pool*'")
            .status == 0);
  CHECK(ask_trace(file, "names('named')") == "['answer', 'answer', 'answer']");
}
