#include <filch/available_cores.hpp>

#include <algorithm>
#include <filch/detail/os.hpp>
#include <fstream>
#include <limits>
#include <sstream>

namespace filch {
namespace detail::os {
namespace {

constexpr int unlimited = std::numeric_limits<int>::max();

bool lists_cpu(const std::string& names) { return ("," + names + ",").find(",cpu,") != std::string::npos; }

/// The quota of one cgroup. "max" (v2) fails to parse and -1 (v1) is not positive; both mean none.
int quota_in(const std::string& directory, bool v2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (v2) {
    std::ifstream(directory + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return unlimited;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, unlimited));
}

/// The process's cgroup in the v2 hierarchy, or in the v1 hierarchy that has the cpu controller.
std::string own_cgroup(const std::string& root, bool v2) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return "";
}

/// The tightest quota from the process's cgroup up to the top of the mount that `line` of mountinfo
/// describes.
int quota_under_mount(const std::string& root, const std::string& line) {
  std::string skipped, top, mount_point, type, options;
  std::istringstream fields(line);
  fields >> skipped >> skipped >> skipped >> top >> mount_point;
  while (fields >> skipped && skipped != "-") {
  }
  fields >> type >> skipped >> options;
  const bool v2 = type == "cgroup2";
  if (!v2 && (type != "cgroup" || !lists_cpu(options))) return unlimited;

  std::string path = own_cgroup(root, v2);
  if (top != "/") path = path.starts_with(top) ? path.substr(top.size()) : "";
  const std::string mount = root + mount_point;
  int quota = quota_in(mount, v2);
  for (; path.size() > 1 && path.front() == '/'; path.erase(path.rfind('/'))) {
    quota = std::min(quota, quota_in(mount + path, v2));
  }
  return quota;
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  int quota = unlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(" - cgroup") != std::string::npos) quota = std::min(quota, quota_under_mount(root, line));
  }
  return quota == unlimited ? std::nullopt : std::optional(quota);
}

}  // namespace detail::os

int available_cores() {
  // Reading the cgroup files costs more than building a pool, so it is done once.
  static const int quota = detail::os::cpu_quota().value_or(detail::os::unlimited);
  return std::clamp(static_cast<int>(detail::os::allowed_cpus().size()), 1, quota);
}

}  // namespace filch
