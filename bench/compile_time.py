#!/usr/bin/env python3
"""Times the compilation of one small parallel_for program with filch and with oneTBB, through each library's
narrow header and through its umbrella header. Prints the least CPU time of each."""

import argparse
import os
import resource
import shlex
import subprocess
from pathlib import Path

PROGRAM = """#include <{header}>
#include <vector>
int main(int count, char**) {{
  std::vector<float> v(1000 * count, 1);
  {namespace}::parallel_for(std::size_t{{0}}, v.size(), [&](std::size_t i) {{ v[i] *= 2; }});
  return v.back() != 2;
}}
"""
PAIRS = [("filch/parallel/for.hpp", "oneapi/tbb/parallel_for.h"), ("filch/parallel.hpp", "oneapi/tbb.h")]


def seconds_to_compile(command, header):
    program = PROGRAM.format(header=header, namespace="filch" if header.startswith("filch") else "tbb")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, input=program, text=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--compiler", default=os.environ.get("CXX", "g++"), help="default: $CXX, else g++")
parser.add_argument("--flags", default="-O2", help="write --flags='-O0 -g'; default: -O2")
parser.add_argument("--rounds", type=int, default=3, help="default: 3")
arguments = parser.parse_args()
if arguments.rounds < 1:
    parser.error("--rounds must be at least 1")

command = shlex.split(f"{arguments.compiler} -std=c++20 {arguments.flags} -x c++ -c - -o {os.devnull}")
command += [f"-I{folder.parent}" for folder in Path(__file__).resolve().parent.parent.glob("*/filch")]
for pair in PAIRS:
    rounds = [[seconds_to_compile(command, header) for header in pair] for _ in range(arguments.rounds)]
    ours, theirs = map(min, zip(*rounds))
    print(f"{pair[0]:23} {ours:.2f} s   {pair[1]:26} {theirs:.2f} s   oneTBB / filch = {theirs / ours:.2f}")
