// A request server simulated in one process: back-pressure, a time-out per request, and a clean stop.
// Usage: request_server [requests per client]. Without a count it runs until SIGTERM or Ctrl-C.
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <condition_variable>
#include <csignal>
#include <filch/thread_pool_executor.hpp>
#include <iostream>
#include <limits>
#include <mutex>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

constexpr int clients = 24;

struct Outcomes {
  std::atomic<long> sent, served, busy, timed_out, closed;
};

// Stands in for a call to a database. One request in fifty takes too long, and ends early when cancelled.
long handle(long request, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, request % 50 == 49 ? 10s : 2ms, [] { return false; });
  if (stop.stop_requested()) throw filch::Cancelled();
  return request * 2;
}

// Sends requests one after another, until it has sent them all or the server closes.
void act_as_client(filch::ThreadPoolExecutor& server, long requests, Outcomes& outcomes) {
  for (long i = 0; i < requests; ++i) {
    const long request = outcomes.sent++;
    try {
      filch::Future<long> reply =
          server.submit([request](std::stop_token stop) { return handle(request, stop); });
      // Cancelling takes a request out of the queue, or triggers its stop token if it has started.
      if (reply.wait_for(50ms) == std::future_status::timeout) reply.cancel();
      reply.get();
      ++outcomes.served;
    } catch (const filch::Cancelled&) {
      ++outcomes.timed_out;
    } catch (const filch::RejectedExecution& refusal) {
      if (refusal.reason() == filch::RejectReason::shut_down) return static_cast<void>(++outcomes.closed);
      ++outcomes.busy;
    }
  }
}

bool parse_count(std::string_view text, long& count) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  return error == std::errc() && end == text.data() + text.size() && count > 0;
}

}  // namespace

int main(int argc, char** argv) {
  long requests = std::numeric_limits<long>::max();
  if (argc > 2 || (argc == 2 && !parse_count(argv[1], requests))) {
    std::cerr << "usage: request_server [requests per client, a positive number]\n";
    return 2;
  }

  // Workers get the signal mask that their pool was constructed under, so only sigwait() sees these.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  // A short queue keeps latency low. When it is full a client waits a little, and is then turned away.
  filch::ThreadPoolExecutor server{{.name = "server",
                                    .core_threads = 2,
                                    .max_threads = 8,
                                    .queue = filch::WorkQueue::bounded(8),
                                    .growth = filch::Growth::threads_first,
                                    .rejection = filch::Rejection::block_for(5ms)}};

  Outcomes outcomes;
  std::atomic<int> connected{clients};
  std::vector<std::jthread> threads;
  for (int client = 0; client < clients; ++client) {
    threads.emplace_back([&] {
      act_as_client(server, requests, outcomes);
      if (--connected == 0) kill(getpid(), SIGTERM);
    });
  }
  std::cout << "serving " << clients << " clients\n" << std::flush;

  int signal = 0;
  sigwait(&stop_signals, &signal);
  server.shutdown();
  if (!server.await_termination(5s)) server.shutdown_now();
  threads.clear();

  std::cout << "sent " << outcomes.sent << ": served " << outcomes.served << ", busy " << outcomes.busy
            << ", timed out " << outcomes.timed_out << ", closed " << outcomes.closed << '\n';
}
