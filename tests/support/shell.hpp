// For tests that have another program judge filch's output.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>

namespace test {

/// A name that needs every kind of escape, and is not valid UTF-8.
inline const std::string awkward_name("q\"b\\n\n\t\0\xC3\xA9\xFF\xED\xA0\x80\xC0\xAF\xE2\x82", 18);

struct Output {
  int status;
  std::string text;
};

inline Output run_command(const std::string& command) {
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  std::string text;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) text += static_cast<char>(byte);
  return {pclose(pipe), text};
}

struct ScratchFile {
  ~ScratchFile() { std::remove(path.c_str()); }
  const std::string path =
      std::filesystem::temp_directory_path() / ("filch-test-" + std::to_string(getpid()));
};

}  // namespace test
