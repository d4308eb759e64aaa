"""The image is symmetric, has about the set's known area, and is the same on any number of threads."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SIDE = 150


def draw(threads):
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, "set.pgm")
        environment = {**os.environ, "FILCH_THREADS": str(threads)}
        return subprocess.check_output([sys.argv[1], str(SIDE), image], env=environment), image.read_bytes()


report, image = draw(1)
assert draw(3) == (report, image)
assert abs(float(report.split()[1]) - 1.507) < 0.02, report
header = f"P5\n{SIDE} {SIDE}\n255\n".encode()
assert image.startswith(header) and len(image) == len(header) + SIDE * SIDE
rows = [image[start : start + SIDE] for start in range(len(header), len(image), SIDE)]
assert rows == rows[::-1]
