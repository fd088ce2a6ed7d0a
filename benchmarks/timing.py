"""Clocks, and commands pinned to cores."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

CORES = sorted(os.sched_getaffinity(0))


def best_time(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


@dataclass(order=True)
class Usage:
    seconds: float
    megabytes: float
    output: str


# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import os, resource, subprocess, sys, time
os.sched_setaffinity(0, map(int, sys.argv[1].split(",")))
start = time.perf_counter()
done = subprocess.run(sys.argv[2:], stdout=subprocess.PIPE, text=True, check=True)
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3, done.stdout)
"""


def command(*words, cores=1, repeats=3, remove=None):
    """The best of some runs, start-up included. `remove` is deleted before each."""
    usages = []
    for _ in range(repeats):
        if remove:
            subprocess.run(["rm", "-rf", remove], check=True)
        os.sync()
        line = [
            sys.executable,
            "-c",
            _LAUNCHER,
            ",".join(map(str, CORES[:cores])),
            *map(str, words),
        ]
        done = subprocess.run(line, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, megabytes, output = done.stdout.split(" ", 2)
        usages.append(Usage(float(seconds), float(megabytes), output))
    return min(usages)


def taureco(*words, **options):
    return command(sys.executable, "-m", "taureco", *words, **options)
