// cgroup quotas, read from fixture trees.
#include <unistd.h>

#include <filch/detail/os.hpp>
#include <filesystem>
#include <fstream>
#include <map>

#include "support/helpers.hpp"

namespace cpu_quota_test {

/// The quota in a tree of these files, or 0 for none.
int quota_of(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() / ("filch-cgroup-" + std::to_string(getpid()));
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
  const int quota = filch::detail::os::cpu_quota(root).value_or(0);
  std::filesystem::remove_all(root);
  return quota;
}

TEST_CASE("a cgroup v2 quota counts on any ancestor, rounded up") {
  const auto with = [](const std::string& parent, const std::string& own) {
    return quota_of({{"proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"},
                     {"proc/self/cgroup", "0::/parent/own"},
                     {"sys/fs/cgroup/parent/cpu.max", parent},
                     {"sys/fs/cgroup/parent/own/cpu.max", own}});
  };
  CHECK(with("max 100000", "max 100000") == 0);
  CHECK(with("max 100000", "250000 100000") == 3);
  CHECK(with("50000 100000", "800000 100000") == 1);
  CHECK(with("garbage", "400000 0") == 0);
}

TEST_CASE("a cgroup v1 quota is found where a container mounts only its own part") {
  const auto with = [](const std::string& quota) {
    return quota_of({{"proc/self/mountinfo",
                      "31 24 0:27 /box /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
                      "32 24 0:28 /box /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct"},
                     {"proc/self/cgroup", "3:cpuset:/box/other\n2:cpu,cpuacct:/box/job"},
                     {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", quota},
                     {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000"}});
  };
  CHECK(with("400000") == 4);
  CHECK(with("-1") == 0);
  CHECK(quota_of({}) == 0);
}

}  // namespace cpu_quota_test
