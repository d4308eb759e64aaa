"""The levels equal those of a serial search."""

import subprocess
import sys

MOVES = [(a, b) for a in (-2, -1, 1, 2) for b in (-2, -1, 1, 2) if abs(a) != abs(b)]

for side in 1, 3, 8, 200:
    expected = ["moves squares total"]
    reached, frontier = set(), {(0, 0)}
    while frontier:
        reached |= frontier
        expected.append(f"{len(expected) - 1} {len(frontier)} {len(reached)}")
        targets = {(row + down, col + right) for row, col in frontier for down, right in MOVES}
        frontier = {(row, col) for row, col in targets if 0 <= row < side and 0 <= col < side} - reached
    assert subprocess.check_output([sys.argv[1], str(side)], text=True).splitlines() == expected, side
