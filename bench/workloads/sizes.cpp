// Each data-parallel algorithm from 100 to 100M elements, with cheap and dear bodies. All rows are extra.
#include <oneapi/tbb/blocked_range2d.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for_each.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <forward_list>
#include <vector>

#include "adapters/fold.hpp"
#include "adapters/loop.hpp"
#include "adapters/work.hpp"

namespace bench::sizes {

using Value = std::uint32_t;
using Input = std::span<const Value>;
using Output = std::span<Value>;

constexpr std::size_t longest = 100'000'000;

struct Cheap {
  Value operator()(Value value) const { return value ^ value >> 7U; }
};
struct Dear {
  Value operator()(Value value) const { return churn(value, dear_steps); }
};

// Each algorithm writes its result to `out`, or returns it. oneTBB has transform, copy_if and find_if only by
// way of std::execution::par.

struct For {
  static Value run(auto runtime, Input in, Output out, auto f) {
    for_each_index(runtime, in.size(), [=](std::size_t i) { out[i] = f(in[i]); });
    return 0;
  }
};

struct Transpose {
  static Value run(auto runtime, Input in, Output out, auto f) {
    const auto side = static_cast<std::size_t>(std::sqrt(in.size()));
    const auto body = [=](const auto& tile) {
      for (std::size_t row = tile.rows().begin(); row != tile.rows().end(); ++row) {
        for (std::size_t col = tile.cols().begin(); col != tile.cols().end(); ++col)
          out[row * side + col] = f(in[col * side + row]);
      }
    };
    cover(runtime, filch::Blocked2D<std::size_t>{{0, side}, {0, side}}, body);
    return 0;
  }
  static void cover(Filch, auto square, auto body) { filch::parallel_for(square, body); }
  static void cover(Tbb, auto square, auto body) {
    tbb::parallel_for(tbb::blocked_range2d<std::size_t>{0, square.rows().end(), 0, square.cols().end()},
                      body);
  }
  static void cover(Serial, auto square, auto body) { body(square); }
};

struct ForEach {
  static Value run(auto runtime, Input in, Output out, auto f) {
    visit(runtime, in,
          [=](const Value& value) { out[static_cast<std::size_t>(&value - in.data())] = f(value); });
    return 0;
  }
  static void visit(Filch, const auto& range, auto f) { filch::parallel_for_each(range, f); }
  static void visit(Tbb, const auto& range, auto f) { tbb::parallel_for_each(range.begin(), range.end(), f); }
  static void visit(StdPar, const auto& range, auto f) {
    std::for_each(std::execution::par, range.begin(), range.end(), f);
  }
  static void visit(Serial, const auto& range, auto f) { std::for_each(range.begin(), range.end(), f); }
};

struct ForEachInList {
  static Value run(auto runtime, Input in, Output out, auto f) {
    // Made by the serial run that comes before the timing.
    static std::forward_list<std::size_t> indices;
    if (indices.empty() || indices.front() + 1 != in.size()) {
      indices.clear();
      for (std::size_t i = 0; i < in.size(); ++i) indices.push_front(i);
    }
    ForEach::visit(runtime, indices, [=](std::size_t i) { out[i] = f(in[i]); });
    return 0;
  }
};

struct Transform {
  static Value run(Filch, Input in, Output out, auto f) {
    return filch::parallel_transform(in, out.begin(), f)[-1];
  }
  static Value run(StdPar, Input in, Output out, auto f) {
    return std::transform(std::execution::par, in.begin(), in.end(), out.begin(), f)[-1];
  }
  static Value run(Serial, Input in, Output out, auto f) {
    return std::transform(in.begin(), in.end(), out.begin(), f)[-1];
  }
};

struct CopyIf {
  static Value run(auto runtime, Input in, Output out, auto f) {
    return static_cast<Value>(copy(runtime, in, out, [=](Value value) { return f(value) % 2 == 0; }) -
                              out.begin());
  }
  static auto copy(Filch, Input in, Output out, auto pred) {
    return filch::parallel_copy_if(in, out.begin(), pred);
  }
  static auto copy(StdPar, Input in, Output out, auto pred) {
    return std::copy_if(std::execution::par, in.begin(), in.end(), out.begin(), pred);
  }
  static auto copy(Serial, Input in, Output out, auto pred) {
    return std::copy_if(in.begin(), in.end(), out.begin(), pred);
  }
};

struct FindIf {
  static Value run(auto runtime, Input in, Output, auto f) {
    const auto pred = [=, wanted = f(in[in.size() / 4 * 3])](Value value) { return f(value) == wanted; };
    return static_cast<Value>(find(runtime, in, pred) - in.begin());
  }
  static auto find(Filch, Input in, auto pred) { return filch::parallel_find_if(in, pred); }
  static auto find(StdPar, Input in, auto pred) {
    return std::find_if(std::execution::par, in.begin(), in.end(), pred);
  }
  static auto find(Serial, Input in, auto pred) { return std::find_if(in.begin(), in.end(), pred); }
};

struct Reduce {
  static Value run(auto runtime, Input in, Output, auto f) { return sum_of(runtime, in, f); }
};

struct Scan {
  static Value run(auto runtime, Input in, Output out, Cheap) {
    return scan(runtime, in, out.data(), std::plus<Value>{}), 0;
  }
  static Value run(auto runtime, Input in, Output out, Dear f) {
    scan(runtime, in, out.data(), [f](Value a, Value b) { return opaque(f(a ^ b)), a + b; });
    return 0;
  }
};

struct PerThreadSum {
  static Value run(Filch runtime, Input in, Output, auto f) {
    filch::PerThread<Value> sums;
    for_each_index(runtime, in.size(), [=, &sums](std::size_t i) { sums.get() += f(in[i]); });
    return sums.combine(std::plus{});
  }
  static Value run(Tbb runtime, Input in, Output, auto f) {
    tbb::enumerable_thread_specific<Value> sums;
    for_each_index(runtime, in.size(), [=, &sums](std::size_t i) { sums.local() += f(in[i]); });
    return sums.combine(std::plus{});
  }
  static Value run(Serial runtime, Input in, Output, auto f) { return sum_of(runtime, in, f); }
};

// All rows share these, as the longest take 400 MB each.
struct Buffers {
  static Buffers& of_size(std::size_t size) {
    static Buffers buffers;
    for (std::size_t i = buffers.in.size(); i < size; ++i)
      buffers.in.push_back(churn(static_cast<Value>(i), 3));
    buffers.out.assign(size, 0);
    return buffers;
  }

  std::vector<Value> in, out, expected;
  Value expected_result = 0;
  std::string expected_for;  // The row that the serial program last ran for.
};

template <class Algorithm, class Ours, class Peer, class... Others>
void add_rows(const std::string& name) {
  const auto add_row = [&](std::size_t size, const char* cost, auto f) {
    const Row row{.name = "sizes/" + name + " " + size_label(size) + cost,
                  .must = {1, Peer::name},
                  .min_seconds = 0.02,
                  .extra = true};
    add<Ours, Peer, Others..., Serial>(row, [=](auto runtime, Trial& trial) {
      Buffers& buffers = Buffers::of_size(size);
      const Input in{buffers.in.data(), size};
      if (std::exchange(buffers.expected_for, row.name) != row.name) {
        buffers.expected.assign(size, 0);
        buffers.expected_result = Algorithm::run(Serial{}, in, buffers.expected, f);
      }
      Value result = 0;
      trial.time([&] { result = opaque(Algorithm::run(runtime, in, buffers.out, f)); });
      trial.check(result == buffers.expected_result && buffers.out == buffers.expected);
    });
  };
  for (std::size_t size = 100; size <= longest; size *= 100) {
    add_row(size, " cheap", Cheap{});
    add_row(size, " dear", Dear{});
  }
}

const Family rows{[] {
  add_rows<For, Filch, Tbb, OpenMp>("for");
  add_rows<Transpose, Filch, Tbb>("for 2D");
  add_rows<ForEach, Filch, Tbb, StdPar>("for_each");
  add_rows<ForEachInList, Filch, Tbb>("for_each list");
  add_rows<Transform, Filch, StdPar>("transform");
  add_rows<CopyIf, Filch, StdPar>("copy_if");
  add_rows<FindIf, Filch, StdPar>("find_if");
  add_rows<Reduce, Filch, Tbb, OpenMp>("reduce");
  add_rows<Reduce, FilchBlocks, Tbb, OpenMp>("reduce by block");
  add_rows<Scan, Filch, Tbb, StdPar>("scan");
  add_rows<PerThreadSum, Filch, Tbb>("PerThread");
}};

}  // namespace bench::sizes
