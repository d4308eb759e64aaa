// Counts primes on several machines: MPI deals the numbers to the ranks, and filch spreads each rank's share
// over the CPUs that the launcher bound it to.
//
//   mpirun --map-by socket --bind-to socket mpi_primes 100000000
#include <mpi.h>

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <filch/fork_join_pool.hpp>
#include <filch/parallel/reduce.hpp>
#include <functional>
#include <optional>
#include <string_view>

namespace {

std::optional<std::uint32_t> parse_limit(std::string_view text) {
  std::uint32_t limit = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return limit;
}

bool is_prime(std::int64_t n) {
  for (std::int64_t divisor = 2; divisor * divisor <= n; ++divisor) {
    if (n % divisor == 0) return false;
  }
  return n >= 2;
}

void count_primes_below(std::int64_t limit, int rank, int ranks) {
  // The default parallelism is the number of CPUs in this rank's binding, and the threads inherit it.
  filch::ForkJoinPool pool{{.name = "primes"}};
  const std::int64_t mine = pool.invoke([&] {
    return filch::parallel_reduce(limit * rank / ranks, limit * (rank + 1) / ranks, std::int64_t{0}, is_prime,
                                  std::plus{});
  });
  std::printf("rank %d, parallelism %d: %jd primes\n", rank, pool.parallelism(), std::intmax_t{mine});

  std::int64_t all = 0;
  MPI_Reduce(&mine, &all, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%jd primes below %jd\n", std::intmax_t{all}, std::intmax_t{limit});
}

}  // namespace

int main(int argc, char** argv) {
  // Funneled: there are other threads, but only this one calls MPI.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const std::optional<std::uint32_t> limit = parse_limit(argc == 2 ? argv[1] : "");
  const char* problem = nullptr;
  if (!limit) problem = "usage: mpi_primes LIMIT, a whole number below 2^32";
  if (provided < MPI_THREAD_FUNNELED) problem = "mpi_primes: this MPI does not allow threads";

  if (problem == nullptr) {
    count_primes_below(*limit, rank, ranks);
  } else if (rank == 0) {
    std::fprintf(stderr, "%s\n", problem);
  }
  MPI_Finalize();
  return problem == nullptr ? 0 : 2;
}
