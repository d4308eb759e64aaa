"""Sums Meson's test log as 'N passed, N failed', counting each doctest case as a test."""

import json
import re
import sys

passed = failed = 0
with open(sys.argv[1], encoding="utf-8") as log:
    for test in map(json.loads, log):
        if test["result"] == "SKIP":
            continue
        ok = test["result"] in ("OK", "EXPECTEDFAIL")
        totals = re.findall(r"test cases: *\d+ \| *(\d+) passed \| *(\d+) failed", test.get("stdout", ""))
        cases_passed, cases_failed = map(int, totals[-1]) if totals else (int(ok), 0)
        passed += cases_passed
        # A crash or a sanitizer's report fails a program whose cases all passed.
        failed += 0 if ok else max(cases_failed, 1)
print(f"{passed} passed, {failed} failed")
