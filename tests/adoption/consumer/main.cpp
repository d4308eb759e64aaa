#include <filch/promise.hpp>

#include <cstdio>

int main() {
  filch::Promise<int> promise;
  auto answer = promise.get_future();
  promise.set_value(42);
  std::printf("answer %d\n", answer.get());
}
