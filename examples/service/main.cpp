// Runs the service on the real clocks until Enter is pressed. Its "connection" is a file that must exist.
#include <filesystem>
#include <iomanip>
#include <iostream>

#include "service.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: service FILE\nRetries until FILE exists, and runs until Enter is pressed.\n";
    return 2;
  }
  const auto connect = [path = std::filesystem::path(argv[1])] {
    std::error_code unreachable;
    return std::filesystem::exists(path, unreachable);
  };
  const auto log = [](const std::string& line) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::cout << std::put_time(localtime_r(&now, &local), "%F %T ") << line << '\n' << std::flush;
  };
  const service::Service running(connect, log, std::chrono::seconds(1));
  std::cin.get();
}
