"""Where a run's time goes, as percentages. The arguments are those of `taureco`.

python -m benchmarks.stages run EVENTS.root -o OUT.root --threads 1

It samples the stack, since cProfile would inflate the parts that make many small calls.
"""

import signal
import sys
import time
from collections import Counter
from traceback import walk_stack

# The first stage that has one of its functions, as FILE:NAME or FILE:, on the stack gets the time.
STAGES = {
    "start-up": ("_bootstrap>:_find_and_load", "loading.py:load_model"),
    "indexes": ("file.py:__init__", "sinks.py:begin", "output.py:close", "glance.py:"),
    "copying": ("input_copy.py:move",),
    "reading": ("stores.py:read", "stores.py:lists"),
    "fastjet": ("clustering.py:",),
    "network": ("batching.py:",),
    "other physics": ("pipeline.py:process",),
    "writing": ("sinks.py:", "atomic.py:"),
}
OTHER, INTERVAL = "start-up", 0.002


def main():
    seconds, last = Counter(), time.perf_counter()

    def sample(_, frame):
        nonlocal last
        codes = [found.f_code for found, _ in walk_stack(frame)]
        stack = " ".join(f"{code.co_filename}:{code.co_name}" for code in codes)
        stage = next((s for s, names in STAGES.items() if any(n in stack for n in names)), OTHER)
        seconds[stage] += time.perf_counter() - last
        last = time.perf_counter()

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
    from taureco.cli.main import cli

    cli([*sys.argv[1:], "--quiet"], standalone_mode=False)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(*(round(100 * seconds[stage] / seconds.total()) for stage in STAGES), sep=" | ")


if __name__ == "__main__":
    main()
