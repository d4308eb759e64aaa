#include <filch/profile.hpp>

#include <filch/fork_join_pool.hpp>
#include <iomanip>
#include <sstream>

#include "fork_join_core.hpp"
#include "profiler.hpp"

namespace filch {
namespace detail {
namespace {

constexpr int largest_machine = 128;

/// Takes all of a pool's places but one, so that no worker joins the caller.
class FullHouse {
 public:
  explicit FullHouse(Places& places) noexcept : places_(places) {
    for (int place = 1; place < largest_machine; ++place) places_.enter();
  }
  FullHouse(const FullHouse&) = delete;
  FullHouse& operator=(const FullHouse&) = delete;
  ~FullHouse() {
    for (int place = 1; place < largest_machine; ++place) places_.leave();
  }

 private:
  Places& places_;
};

}  // namespace

Profile run_profiled(const std::function<void()>& f, const ProfileOptions& options) {
  Profiler profiler(options);
  ForkJoinPool pool{{.name = "profile", .parallelism = largest_machine}};
  const FullHouse full(static_cast<ForkJoinCore&>(pool.core()).places());
  Profile profile = pool.invoke([&] { return profiler.measure(*current_worker, f); });
  if (pool.stats().submitted != 0) profile.is_complete = false;
  return profile;
}

}  // namespace detail

double Profile::parallelism() const noexcept { return span.count() > 0 ? 1.0 * work / span : 1; }

SpeedUp Profile::speed_up(int cores) const {
  Count(cores).checked("cores", 1);
  if (work.count() <= 0) return {1, 1};
  // Brent's bound: a greedy scheduler needs no longer than (work - span) / cores + span.
  const auto longest = 1.0 * (work - burdened_span) / cores + burdened_span;
  return {work / longest, std::min<double>(cores, parallelism())};
}

std::string Profile::to_string() const {
  const auto ms = [](std::chrono::duration<double, std::milli> time) { return time.count(); };
  std::ostringstream text;
  text << std::fixed << std::setprecision(3) << "work " << ms(work) << " ms, span " << ms(span) << " ms ("
       << ms(burdened_span) << " ms with steals), forks " << forks << std::setprecision(1) << "\nparallelism "
       << parallelism() << (is_complete ? "" : " (incomplete: some work ran unmeasured)")
       << "\ncores  speed-up\n";
  for (int cores = 2; cores <= detail::largest_machine; cores *= 2) {
    const SpeedUp bounds = speed_up(cores);
    text << std::setw(5) << cores << "  " << bounds.least << " to " << bounds.most << '\n';
  }
  return text.str();
}

}  // namespace filch
