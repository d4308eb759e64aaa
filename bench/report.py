"""Usage: report.py RESULTS.json TABLE.txt DIR. Writes DIR/README.md, with charts drawn by gnuplot."""

import json
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

# The Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {"filch": "#0072B2", "oneTBB": "#E69F00", "serial": "#999999", "OpenMP": "#009E73", "Asio": "#CC79A7",
           "std::par": "#56B4E9", "Taskflow": "#D55E00"}


def read_medians(path):
    """Returns seconds by row, thread count and contestant."""
    samples = defaultdict(list)
    for turn in json.loads(path.read_text())["benchmarks"]:
        row, threads, contestant = re.match(r"(.*)/threads:(\d+)/contestant:([^/]+)", turn["name"]).groups()
        metric = turn["label"]
        scale = 1e-9 / turn["items"] if metric in ("real_time", "cpu_time") else 1
        samples[row, int(threads), contestant].append(turn[metric] * scale)
    rows = defaultdict(lambda: defaultdict(dict))
    for (row, threads, contestant), values in samples.items():
        rows[row][threads][contestant] = statistics.median(values)
    return rows


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def plot(path, height, data, commands):
    lines = "\n".join("\t".join(map(str, line)) for line in data)
    script = f"""
set terminal svg size 760,{height} background 'white' noenhanced font 'sans,12'
set output {quoted(str(path))}
set datafile separator tab
set style fill solid noborder
set border 3
set tics nomirror
$data << END
{lines}
END
{commands}
"""
    subprocess.run(["gnuplot"], input=script, text=True, check=True)


def plot_row(path, row, by_threads):
    contestants = list(next(iter(by_threads.values())))
    bars = ", ".join(f"$data using {column}:xtic(1) title {quoted(name)} linecolor '{COLOURS.get(name, 'black')}'"
                     for column, name in enumerate(contestants, start=2))
    data = [[threads, *(times[name] for name in contestants)] for threads, times in by_threads.items()]
    plot(path, 300, data, f"""
set title {quoted(row)}
set style data histograms
set key outside
set grid ytics
set xlabel 'threads'
set ylabel 'median (lower is better)'
set format y '%.1s %cs'
plot [-0.6:{len(data) - 0.4}] [0:*] {bars}""")


def plot_summary(path, rows):
    """Draws filch against each row's first peer, at the most threads. Returns False if no row has both."""
    data = []
    for row, by_threads in rows.items():
        times = by_threads[max(by_threads)]
        peer = next((name for name in times if name != "filch"), None)
        if peer and "filch" in times:
            data.append([f"{row} ({peer})", times[peer] / times["filch"]])
    if not data:
        return False
    ratios = [1, *(ratio for _, ratio in data)]
    plot(path, 80 + 22 * len(data), data, f"""
set logscale x 2
set grid xtics
set format x '%gx'
set xlabel "the peer's figure over filch's (above 1x, filch is ahead)"
unset key
plot [{min(ratios) / 1.5}:{max(ratios) * 2}] [{len(data) - 0.4}:-0.6] \\
  $data using 2:0:(1):2:($0-0.35):($0+0.35):ytic(1) with boxxyerror linecolor '{COLOURS["filch"]}', \\
  $data using ($2 < 1 ? 1 : $2):0:(sprintf('%.2fx', $2)) with labels left offset 0.5,0""")
    return True


def main(results, table, folder):
    rows = read_medians(results)
    page = ["# filch beside its peers"]
    if plot_summary(folder / "summary.svg", rows):
        page.append("![filch against its peers](summary.svg)")
    page.append(f"```\n{table.read_text()}```")
    for number, (row, by_threads) in enumerate(rows.items(), start=1):
        plot_row(folder / f"row{number}.svg", row, by_threads)
        page.append(f"![{row}](row{number}.svg)")
    (folder / "README.md").write_text("\n\n".join(page) + "\n")
    print(f"Wrote {folder / 'README.md'}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
