"""Runs two local ranks over shared memory, and checks the count and that each pool follows its rank's binding."""
import os
import re
import subprocess
import sys

mpirun, program = sys.argv[1:]
command = [mpirun, "-n", "2", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
# No remote launcher, and the launcher's own channel stays on the loopback interface.
command += ["--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"]
if os.geteuid() == 0:
    command.append("--allow-run-as-root")


def run(binding, limit):
    return subprocess.run([*command, "--bind-to", binding, program, limit], capture_output=True, text=True)


def pool_sizes(binding):
    result = run(binding, "100003")
    assert result.returncode == 0 and "9592 primes below 100003\n" in result.stdout, result
    return [int(size) for size in re.findall(r"parallelism (\d+)", result.stdout)]


assert pool_sizes("hwthread:overload-allowed") == [1, 1]
# A CPU quota may hold an unbound rank below its mask.
first, second = pool_sizes("none")
assert 1 <= first == second <= len(os.sched_getaffinity(0)), (first, second)
refused = run("none", "many")
assert refused.returncode == 2 and refused.stderr.count("usage: mpi_primes") == 1, refused
