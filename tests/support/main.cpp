// The tests' main, with a watchdog that turns a hang into a failure naming the test.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

constexpr unsigned hang_seconds = 120;
std::atomic<const char*> running_test{""};

// An alarm needs no thread, so tests that count threads or wake-ups do not see the watchdog.
void report_hang(int /*signal*/) {
  for (const std::string_view part : {"HANG in test: ", running_test.load(), "\n"}) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  std::abort();
}

struct Watchdog : doctest::IReporter {
  explicit Watchdog(const doctest::ContextOptions& /*options*/) { std::signal(SIGALRM, report_hang); }
  void test_case_start(const doctest::TestCaseData& test) override {
    running_test = test.m_name;
    alarm(hang_seconds);
  }
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override { alarm(0); }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*result*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

DOCTEST_REGISTER_LISTENER("watchdog", 1, Watchdog);

}  // namespace
