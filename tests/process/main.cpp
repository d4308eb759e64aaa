// Usage: scenarios NAME [ARGUMENT...]
#include "scenario.hpp"

namespace scenario {
namespace {

int fibonacci(int n) {
  if (n < 2) return n;
  const auto [a, b] = filch::join([n] { return fibonacci(n - 1); }, [n] { return fibonacci(n - 2); });
  return a + b;
}

}  // namespace

bool common_pool_works() {
  return fibonacci(16) == 987 &&
         filch::ForkJoinPool::common().submit([] { return fibonacci(10); }).get() == 55;
}

}  // namespace scenario

int main(int argc, char** argv) {
  EXPECT(argc > 1 && scenario::all.contains(argv[1]));
  scenario::arguments = argv + 2;
  scenario::all[argv[1]]();
}
