// Counts the words under a directory, with all three pools: a bounded pool reads, fork/join counts, and a
// fixed-rate task shows progress. A word is a run of anything but ASCII white space, in UTF-8 or 8-bit text.
#include <filch/join.hpp>
#include <filch/scheduled_thread_pool_executor.hpp>
#include <filch/thread_pool_executor.hpp>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Totals {
  std::atomic<std::size_t> words{0};
  std::atomic<std::size_t> files{0};
  std::atomic<std::size_t> skipped{0};

  void skip(const fs::path& path, const std::string& why) {
    std::fprintf(stderr, "skipped %s: %s\n", path.c_str(), why.c_str());
    ++skipped;
  }
};

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Counts the words that start in `text`, which follows the character `before`. So text may be cut anywhere.
std::size_t count_words(char before, std::string_view text) {
  if (text.size() > 16'384) {
    const std::size_t half = text.size() / 2;
    const auto [left, right] = filch::join([=] { return count_words(before, text.substr(0, half)); },
                                           [=] { return count_words(text[half - 1], text.substr(half)); });
    return left + right;
  }
  std::size_t words = 0;
  for (const char c : text) {
    words += std::size_t{is_space(before) && !is_space(c)};
    before = c;
  }
  return words;
}

// Reads a piece at a time, so that a file of any size takes the same memory.
std::size_t count_file(const fs::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rb"), std::fclose};
  if (!file) throw std::system_error(errno, std::generic_category());

  thread_local std::string buffer(std::size_t{1} << 20, ' ');
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::size_t words = 0;
  char before = ' ';
  for (bool first = true; std::feof(file.get()) == 0; first = false) {
    std::string_view text{buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get())};
    if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category());
    if (text.find('\0') != text.npos)
      throw std::runtime_error("binary, UTF-16 or UTF-32; save text as UTF-8");
    if (first && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    words += count_words(before, text);
    if (!text.empty()) before = text.back();
  }
  return words;
}

// Hands each regular file to `readers`, waiting whenever their queue is full. Follows no symbolic link.
void walk(const fs::path& directory, filch::ThreadPoolExecutor& readers, Totals& totals) try {
  for (const fs::directory_entry& entry : fs::directory_iterator{directory}) {
    if (entry.is_symlink()) continue;
    if (entry.is_directory()) walk(entry.path(), readers, totals);
    if (!entry.is_regular_file()) continue;
    readers.execute([path = entry.path(), &totals] {
      try {
        totals.words += count_file(path);
        ++totals.files;
      } catch (const std::exception& error) {
        totals.skip(path, error.what());
      }
    });
  }
} catch (const fs::filesystem_error& error) {
  totals.skip(directory, error.code().message());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: word_count DIRECTORY\n");
    return 2;
  }

  Totals totals;
  filch::ScheduledThreadPoolExecutor timers{{.name = "progress"}};
  const filch::PeriodicTask progress = timers.schedule_at_fixed_rate(500ms, 500ms, [&totals] {
    std::fprintf(stderr, "%zu words in %zu files so far\n", totals.words.load(), totals.files.load());
  });
  filch::ThreadPoolExecutor readers{{.name = "read",
                                     .core_threads = 4,
                                     .queue = filch::WorkQueue::bounded(256),
                                     .rejection = filch::Rejection::block()}};

  walk(argv[1], readers, totals);
  readers.wait_idle();

  std::printf("%zu words in %zu files, %zu skipped\n", totals.words.load(), totals.files.load(),
              totals.skipped.load());
  return totals.skipped == 0 ? 0 : 1;
}
