// The deque alone. fork_join_checks.cpp has it in a pool.
#include <array>
#include <filch/detail/deque.hpp>

#include "check.hpp"
#include "completion.hpp"
#include "errand.hpp"

namespace model::deque {

using namespace filch::detail;

/// A deque whose cells each point to the count of their runs.
class Counted final : public Deque {
 public:
  /// The first push goes to the cell `first`, as if thieves had emptied those below.
  explicit Counted(std::size_t first = 0) {
    const Lock lock(mutex_);
    reserve_ = 1;  // As after a long time without a steal.
    for (std::size_t i = 0; i < first; ++i) split_++->mark_dead();
    top_.store(split_);
  }

  ~Counted() override {
    share();
    expect(offer().is_empty() && Segment::of(top()).alive == 0 && Segment::of(top()).older == nullptr);
    for (std::size_t i = 0; i < pushed_; ++i) expect(runs_[i] == 1);
  }

  Cell* add(Scope* scope = nullptr) {
    Cell* cell = top();
    cell->emplace<int*>(&runs_.at(pushed_++));
    scope != nullptr ? cell->open(ops, *scope) : cell->open(ops);
    expect(push(cell) || finish_push());
    return cell;
  }

  void join(Cell* cell) {
    if (pop(cell)) return run(*cell);
    if (claim(*cell)) {
      run(*cell);
    } else if (Completion completion(*cell); !completion.is_done()) {
      completion.sleep_until_done();
    }
    expect(*cell->as<int*>() == 1);
    release({cell});
  }

  /// Runs the newest cells of `scope`.
  void drain(Scope& scope) {
    for (;;) {
      if (Cell* cell = pop_of(scope)) {
        run(*cell);
      } else if (const Haul haul = claim_newest(&scope)) {
        run_all(haul), release(haul);
      } else {
        return;
      }
    }
  }

  /// A few attempts by a thread that does not own the deque.
  void raid() {
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (choose(2) == 0) force_open();
      Errand errand;
      const Haul haul = steal(offer(), nullptr, 2, errand);
      if (haul.scope != nullptr) {
        run_all(haul), release_stolen(haul);
      } else if (haul) {
        run(*haul.cells), Completion(*haul.cells).finish(false);
      }
    }
  }

  static void run(Cell& cell) { ++*cell.as<int*>(); }

 private:
  static constexpr CellOps ops{};

  static void run_all(Haul haul) {
    for (Cell* cell = haul.cells; cell != nullptr; cell = cell->next()) run(*cell);
  }
  void on_offer() noexcept override {}

  std::array<int, 8> runs_{};
  std::size_t pushed_ = 0;
};

/// Forks and joins in a random order, mostly the newest first.
void fork_and_join(Counted& deque, std::vector<Cell*> pending) {
  for (int forks = 4; forks != 0 || !pending.empty();) {
    if (forks != 0 && (pending.empty() || choose(2) == 0)) {
      pending.push_back(deque.add());
      --forks;
      continue;
    }
    const auto joined =
        pending.end() - 1 - (choose(4) == 0 ? choose(static_cast<unsigned>(pending.size())) : 0);
    deque.join(*joined);
    pending.erase(joined);
  }
}

void join_against_thieves(std::size_t first) {
  Counted deque(first);
  const std::vector<Cell*> pending{deque.add(), deque.add()};
  const auto thief = [&] { deque.raid(); };
  in_parallel(thief, thief, [&] { fork_and_join(deque, pending); });
}

const Check joined{"each fork runs once, however the owner joins and thieves force the deque open",
                   [] { join_against_thieves(0); },
                   10'000,
                   {{"Deque::move_top", Step::barrier},
                    {"Deque::force_open", Step::barrier},
                    {"Deque::move_top", Step::store},
                    {"Deque::expose", Step::load},
                    {"Completion::finish", Step::update},
                    {"Completion::is_done", Step::load},
                    {"Completion::sleep_until_done", Step::update},
                    {"Bell::ring", Step::wake}}};

const Check joined_across{"each fork runs once where the deque changes segment",
                          [] { join_against_thieves(Segment::size - 2 - choose(4)); },
                          5'000,
                          {{"Deque::move_top", Step::barrier}, {"Deque::force_open", Step::barrier}}};

void drain_against_thieves() {
  Scope scope{{}};
  Counted deque(Segment::size - 2 - choose(6));
  deque.add(&scope), deque.add(&scope);
  const auto thief = [&] { deque.raid(); };
  in_parallel(thief, thief, [&] {
    for (int round = 0; round < 2; ++round) {
      for (unsigned count = 1 + choose(3); count != 0; --count) deque.add(&scope);
      deque.drain(scope);
    }
  });
  expect(scope.shared_count() == 0);
}

const Check scoped{"each task of a scope runs once, and a segment is freed by whoever empties it",
                   drain_against_thieves,
                   5'000,
                   {{"Deque::move_top", Step::barrier}, {"Deque::force_open", Step::barrier}}};

}  // namespace model::deque
