"""Times that need a Key4hep stack: the podio adapter, and what the algorithm adds to a k4run job.

python -m benchmarks.key4hep EVENTS.root SCRATCH
"""

import sys
from pathlib import Path

import podio
import taureco_key4hep
from taureco_key4hep.frames import TauFinder

from benchmarks.timing import best_time, command

COPIES = 6

source, scratch = sys.argv[1], Path(sys.argv[2])
reader, finder = podio.reading.get_reader(source), TauFinder(device="cpu")
frames = list(reader.get("events"))
seconds = best_time(lambda: [finder.find(frame) for frame in frames], 2) / len(frames)
print(
    f"TauFinder.find: {1e3 * seconds:.2f} ms an event "
    f"of {finder.summary.jets / finder.summary.events:.1f} jets"
)

with_taus, without = Path(taureco_key4hep.__file__).with_name("options.py"), scratch / "copy.py"
lines = with_taus.read_text().replace('[TauReco("TauReco")]', "[]").splitlines()
without.write_text("\n".join(line for line in lines if "taureco_key4hep" not in line))
for name, options in (("k4run", with_taus), ("k4run without TauReco", without)):
    job = "k4run", options, "--IOSvc.Output", scratch / "out.root", "--IOSvc.Input"
    short, long = command(*job, source, repeats=2), command(*job, *[source] * COPIES, repeats=1)
    per_event = (long.seconds - short.seconds) / ((COPIES - 1) * len(frames))
    print(
        f"{name}: {1e3 * per_event:.2f} ms an event with I/O, "
        f"{short.seconds - per_event * len(frames):.1f} s to start, {short.megabytes:.0f} MB"
    )
