// parallel_sort and parallel_stable_sort, by element type, size, comparator and input pattern.
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstdint>
#include <execution>
#include <filch/parallel/sort.hpp>
#include <filch/parallel/stable_sort.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/runtimes.hpp"

namespace bench::sorting {

using Key = std::uint64_t;

struct Record {
  Key key;
  std::uint64_t position;
};

Key scramble(Key x) {
  x = (x ^ x >> 31) * 0x9e37'79b9'7f4a'7c15;
  return (x ^ x >> 29) * 0xd6e8'feb8'6659'fd93;
}

/// The key at position `i` of `size`, given a random number.
using Pattern = Key (*)(Key i, Key size, Key random);

Key shuffled(Key /*i*/, Key /*size*/, Key random) { return random; }

// Each kind makes an element from a key, orders elements, and digests one for the check.
struct Integers {
  static Key make(Key key, std::size_t /*position*/) { return key; }
  static Key digest(Key x) { return x; }
  using Less = std::less<>;
};

struct Doubles {
  static double make(Key key, std::size_t /*position*/) { return static_cast<double>(key) / 3; }
  static Key digest(double x) { return static_cast<Key>(x); }
  using Less = std::less<>;
};

struct Records {
  static Record make(Key key, std::size_t position) { return {key, position}; }
  static Key digest(const Record& x) { return x.key + scramble(x.position); }
  struct Less {
    bool operator()(const Record& a, const Record& b) const { return a.key < b.key; }
  };
};

/// A comparison costs about as much as fifty multiplications.
struct DearRecords : Records {
  struct Less {
    [[gnu::noinline]] static Key rank(Key key) {
      for (int round = 0; round < 12; ++round) key = scramble(key);
      return key;
    }
    bool operator()(const Record& a, const Record& b) const { return rank(a.key) < rank(b.key); }
  };
};

/// 8 to 32 random letters, so some lie inside the std::string and some on the heap.
struct Strings {
  static std::string make(Key key, std::size_t /*position*/) {
    std::string text(8 + key % 25, ' ');
    for (char& letter : text) letter = static_cast<char>('a' + ((key = scramble(key + 1)) >> 32) % 26);
    return text;
  }
  static Key digest(const std::string& x) { return std::hash<std::string>{}(x); }
  using Less = std::less<>;
};

struct Paths : Strings {
  static std::string make(Key key, std::size_t position) {
    return "/srv/data/" + Strings::make(key % 20, 0) + '/' + Strings::make(key % 1000, 0) + '/' +
           Strings::make(key, position);
  }
};

struct StringsByComparator : Strings {
  struct Less {
    bool operator()(const std::string& a, const std::string& b) const { return a < b; }
  };
};

void sort(Filch, auto v, auto less) { filch::parallel_sort(v, less); }
void sort(Tbb, auto v, auto less) { tbb::parallel_sort(v.begin(), v.end(), less); }
void sort(StdPar, auto v, auto less) { std::sort(std::execution::par, v.begin(), v.end(), less); }

void stable_sort(Filch, auto v, auto less) { filch::parallel_stable_sort(v, less); }
void stable_sort(StdPar, auto v, auto less) {
  std::stable_sort(std::execution::par, v.begin(), v.end(), less);
}

/// Small sorts are timed in batches of different inputs, which the branch predictor cannot learn.
std::size_t batch_of(std::size_t size) { return std::max<std::size_t>(100'000 / size, 1); }

template <class Kind, bool Stable>
auto workload(std::size_t size, Pattern pattern) {
  return [=](auto runtime, Trial& trial) {
    std::vector<decltype(Kind::make(0, 0))> v;
    const auto checksum = [&] {
      return std::accumulate(v.begin(), v.end(), Key{0},
                             [](Key sum, auto& x) { return sum + scramble(Kind::digest(x)); });
    };
    Key before = 0;
    const auto prepare = [&] {
      std::mt19937_64 engine{size};
      v = decltype(v){};
      v.reserve(batch_of(size) * size);
      while (v.size() < batch_of(size) * size)
        v.push_back(Kind::make(pattern(v.size() % size, size, engine()), v.size()));
      before = checksum();
    };
    const typename Kind::Less less;
    const auto for_each_input = [&](auto step) {
      for (std::size_t first = 0; first < v.size(); first += size) step(std::span{v}.subspan(first, size));
    };
    trial.time(prepare, [&] {
      for_each_input([&](auto input) {
        if constexpr (Stable) {
          stable_sort(runtime, input, less);
        } else {
          sort(runtime, input, less);
        }
      });
    });
    trial.check(checksum() == before);
    for_each_input([&](auto input) {
      trial.check(std::ranges::is_sorted(input, [&](auto& a, auto& b) {
        if constexpr (Stable && std::is_base_of_v<Records, Kind>) {
          if (a.key == b.key) return a.position < b.position;
        }
        return less(a, b);
      }));
    });
  };
}

template <class Kind>
void add_sort(Row row, std::size_t size, Pattern pattern = shuffled) {
  row.items = static_cast<double>(batch_of(size));
  add<Filch, Tbb, StdPar>(row, workload<Kind, false>(size, pattern));
}

template <class Kind>
void add_stable_sort(Row row, std::size_t size, Pattern pattern = shuffled) {
  row.items = static_cast<double>(batch_of(size));
  add<Filch, StdPar>(row, workload<Kind, true>(size, pattern));
}

Row extra(const std::string& name, std::string_view peer) {
  return {.name = name, .must = {1, peer}, .min_seconds = 0.02, .extra = true};
}

template <class Kind>
void add_extras(const std::string& name, std::size_t size, Pattern pattern = shuffled) {
  add_sort<Kind>(extra("sort/" + name, Tbb::name), size, pattern);
  add_stable_sort<Kind>(extra("stable sort/" + name, StdPar::name), size, pattern);
}

void add_pattern(const std::string& name, Pattern pattern) {
  add_sort<Integers>(extra("sort/1M uint64, " + name, Tbb::name), 1'000'000, pattern);
  add_extras<Records>("1M records, " + name, 1'000'000, pattern);
}

const Family rows{[] {
  add_sort<Integers>({.name = "sort/10M uint64", .must = {3.5, Tbb::name}, .goal = {5, Tbb::name}},
                     10'000'000);
  add_sort<Records>({.name = "sort/10M records", .must = {2, Tbb::name}, .goal = {3, Tbb::name}}, 10'000'000);
  add_sort<Strings>({.name = "sort/2M strings", .must = {1.3, Tbb::name}, .goal = {2, Tbb::name}}, 2'000'000);
  add_stable_sort<Integers>(
      {.name = "stable sort/10M uint64", .must = {2, StdPar::name}, .goal = {3, StdPar::name}}, 10'000'000);

  using Size = std::pair<std::string, std::size_t>;
  for (const auto& [name, size] : {Size{"100", 100}, Size{"10,000", 10'000}, Size{"1M", 1'000'000}}) {
    add_extras<Integers>(name + " uint64", size);
    add_extras<Records>(name + " records", size);
    add_extras<DearRecords>(name + " records, dear comparator", size);
    add_extras<Strings>(name + " strings", size);
    add_extras<StringsByComparator>(name + " strings by comparator", size);
  }
  add_extras<Doubles>("1M doubles", 1'000'000);
  add_extras<Paths>("1M paths", 1'000'000);
  add_stable_sort<Records>(extra("stable sort/10M records", StdPar::name), 10'000'000);
  add_extras<Integers>("100M uint64", 100'000'000);
  add_extras<Records>("100M records", 100'000'000);
  add_extras<DearRecords>("100M records, dear comparator", 100'000'000);
  add_extras<Strings>("100M strings", 100'000'000);

  add_pattern("sorted", [](Key i, Key, Key) { return i; });
  add_pattern("reversed", [](Key i, Key size, Key) { return size - i; });
  add_pattern("nearly sorted",
              [](Key i, Key size, Key random) { return random % 50 == 0 ? random / 50 % size : i; });
  add_pattern("nearly reversed",
              [](Key i, Key size, Key random) { return random % 50 == 0 ? random / 50 % size : size - i; });
  add_pattern("jittered", [](Key i, Key, Key random) { return i + random % 16; });
  add_pattern("random tail",
              [](Key i, Key size, Key random) { return i < size - size / 100 ? i : random % size; });
  add_pattern("16 keys", [](Key, Key, Key random) { return random % 16; });
  add_pattern("organ pipe", [](Key i, Key size, Key) { return std::min(i, size - i); });
  add_pattern("sawtooth", [](Key i, Key, Key) { return i % 1000; });
}};

}  // namespace bench::sorting
