"""Usage: mistakes.py MISTAKES_CPP SOURCE_DIR COMPILER...

Compiles the mistakes in one run, and checks that each gets a short diagnostic with the expected words.
"""

import re
import subprocess
import sys
from pathlib import Path

mistakes, source_dir, *compiler = sys.argv[1:]
text = Path(mistakes).read_text(encoding="utf-8")
marks = enumerate((line.partition("// says: ")[2] for line in text.splitlines()), 1)
expected = {number: words for number, words in marks if words}

is_clang = "clang" in subprocess.check_output([*compiler, "--version"], text=True)
# Clang follows its error with the overloads that it tried.
most_lines = 70 if is_clang else 25
compiler += ["-std=c++20", "-fsyntax-only", "-Wall", "-Werror", *(["-ferror-limit=0"] if is_clang else [])]
compiler += [f"-I{folder.parent}" for folder in Path(source_dir).glob("*/filch")]
# Without the comments, which a compiler would quote.
code = re.sub("// says: .*", "", text)
output = subprocess.run([*compiler, "-x", "c++", "-"], input=code, capture_output=True, text=True).stderr

# An error inside a header names the caller's line: GCC before it, and Clang after it.
parts = re.split(r"(?m)^(?=\S+ error: )", output)
diagnostics = {}
for before, error in zip(parts, parts[1:]):
    callers = re.findall(r"<stdin>:(\d+):\d+: ", error)[:1]
    if not is_clang and not error.startswith("<stdin>"):
        callers = re.findall(r"<stdin>:(\d+):\d+: ", before)[-1:]
    diagnostics.setdefault(int(callers[0]) if callers else None, []).append(error)

problems = [f"unexpected: {errors[0]}" for number, errors in diagnostics.items() if number not in expected]
for number, words in expected.items():
    errors = diagnostics.get(number, [""])
    if words not in errors[0] or "".join(errors).count("\n") > most_lines:
        problems.append(f"line {number} should say '{words}' in {most_lines} lines, and says:\n{''.join(errors)}")
print(*problems, f"{len(expected)} mistakes, {len(problems)} problems", sep="\n")
sys.exit(1 if problems or not expected else 0)
