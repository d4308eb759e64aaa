"""Usage: compile_each.py headers|docs SOURCE_DIR BUILD_DIR COMPILER...

Compiles each public header, or each cpp block of the docs, as a translation unit of its own, with warnings as
errors. A block with a main() is also run.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

kind, source_dir, build_dir, *compiler = sys.argv[1:]
root = Path(source_dir)
compiler += ["-std=c++20", "-Wall", "-Wextra", "-Wconversion", "-Werror"]


def package_flags(package):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], text=True)
    return shlex.split(flags)


def headers():
    names = [Path(*header.relative_to(root).parts[1:]) for header in sorted(root.glob("*/filch/**/*.hpp"))]
    lines = {str(name): f"#include <{name}>\n" for name in names if "detail" not in name.parts}
    yield from lines.items()
    # The modules share one namespace.
    yield "all headers together", "".join(lines.values())


def blocks():
    for page in sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")]):
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"^ *```(?:cpp|c\+\+) *\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start(1)) + 1
            yield f"{page.relative_to(root)}:{line}", f'#line {line} "{page.relative_to(root)}"\n{block[1]}'


def problem_with(unit):
    name, code = unit
    flags = filch_flags + (package_flags("tbb") if re.search(r"#include <(oneapi/)?tbb", code) else [])
    if re.search(r"\bint main\(", code):
        steps = [[*compiler, "unit.cpp", "-o", "unit", *flags, f"-Wl,-rpath,{build_dir}"], ["timeout", "60", "./unit"]]
    else:
        steps = [[*compiler, "unit.cpp", "-fsyntax-only", "-Wno-unused-command-line-argument", *flags]]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "unit.cpp").write_text(code, encoding="utf-8")
        for step in steps:
            result = subprocess.run(step, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if result.returncode != 0:
                return f"{name}: `{shlex.join(step)}` exited with {result.returncode}\n{result.stderr}"
    return None


filch_flags = package_flags(f"{build_dir}/meson-uninstalled/filch-uninstalled.pc")
filch_flags += [f"-I{folder.parent}" for folder in root.glob("*/filch")]
units = list({"headers": headers, "docs": blocks}[kind]())
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    problems = [problem for problem in pool.map(problem_with, units) if problem]
print(*problems, f"{len(units) - len(problems)} of {len(units)} are sound", sep="\n")
sys.exit(1 if problems or not units else 0)
