// Breadth-first search on a large graph: how many squares of a huge board a knight reaches from the corner in
// 0, 1, 2, ... moves. Each level is a parallel loop and a compaction.
#include <array>
#include <atomic>
#include <cstdlib>
#include <filch/parallel.hpp>
#include <functional>
#include <iostream>
#include <vector>

namespace {

using Square = std::size_t;

struct Move {
  long down;
  long right;
};
constexpr std::array<Move, 8> moves{{{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}}};

class Board {
 public:
  explicit Board(long side) : side_(side), is_reached_(static_cast<std::size_t>(side * side)) {}

  /// True for the one caller that reaches the square first.
  bool reach(Square square) { return !is_reached_[square].load() && !is_reached_[square].exchange(true); }

  /// The squares one move from `frontier` that had not been reached.
  std::vector<Square> expand(const std::vector<Square>& frontier) {
    std::vector<Square> found(frontier.size() * moves.size(), nowhere);
    filch::parallel_for(0, frontier.size(), [&](std::size_t i) {
      for (std::size_t m = 0; m < moves.size(); ++m) {
        const Square target = after(frontier[i], moves[m]);
        if (target != nowhere && reach(target)) found[i * moves.size() + m] = target;
      }
    });
    std::vector<Square> next(found.size());
    next.erase(filch::parallel_copy_if(found, next.begin(), [](Square square) { return square != nowhere; }),
               next.end());
    return next;
  }

 private:
  static constexpr Square nowhere = ~Square{0};

  [[nodiscard]] Square after(Square square, Move move) const {
    const long row = static_cast<long>(square) / side_ + move.down;
    const long col = static_cast<long>(square) % side_ + move.right;
    const bool is_on_board = row >= 0 && row < side_ && col >= 0 && col < side_;
    return is_on_board ? static_cast<Square>(row * side_ + col) : nowhere;
  }

  long side_;
  std::vector<std::atomic<bool>> is_reached_;
};

}  // namespace

int main(int argc, char** argv) {
  const long side = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (side < 1 || side > 32'768) {
    std::cerr << "usage: knight_search SIDE, with a SIDE of 1 to 32768 squares\n";
    return 2;
  }
  Board board(side);
  board.reach(0);
  std::vector<std::size_t> counts;
  for (std::vector<Square> frontier{0}; !frontier.empty(); frontier = board.expand(frontier))
    counts.push_back(frontier.size());

  std::vector<std::size_t> totals(counts.size());
  filch::parallel_inclusive_scan(counts, totals.begin(), std::plus{});
  std::cout << "moves squares total\n";
  for (std::size_t level = 0; level < counts.size(); ++level)
    std::cout << level << ' ' << counts[level] << ' ' << totals[level] << '\n';
}
