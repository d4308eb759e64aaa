"""Checks that the server accounts for every request, both when its clients finish and on SIGTERM."""
import re
import subprocess
import sys


def outcomes(*arguments, terminate=False):
    with subprocess.Popen([sys.argv[1], *arguments], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "serving 24 clients\n"
        if terminate:
            server.terminate()
        counts = {name: int(n) for name, n in re.findall(r"(\w+) (\d+)", server.stdout.read())}
    assert server.returncode == 0
    assert counts["sent"] == sum(counts[name] for name in ("served", "busy", "out", "closed")), counts
    return counts


finished = outcomes("40")
assert finished["sent"] == 24 * 40 and finished["closed"] == 0, finished
assert finished["served"] > 0 and finished["out"] > 0, finished
assert outcomes(terminate=True)["closed"] == 24
assert subprocess.run([sys.argv[1], "many"], capture_output=True).returncode == 2
