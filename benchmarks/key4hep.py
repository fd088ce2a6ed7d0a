"""Times that need a Key4hep release: the podio adapter, a k4run job, and RNTuple input.

python -m benchmarks.key4hep EVENTS.root SCRATCH
"""

import re
import sys
from pathlib import Path

import podio
import taureco_key4hep
from taureco_key4hep.frames import TauFinder

from benchmarks.timing import best_time, command, taureco

source, scratch = sys.argv[1], Path(sys.argv[2])
reader, finder = podio.reading.get_reader(source), TauFinder(device="cpu")
frames = list(reader.get("events"))
seconds = best_time(lambda: [finder.find(frame) for frame in frames]) / len(frames)
print(
    f"TauFinder.find: {1e3 * seconds:.2f} ms an event "
    f"of {finder.summary.jets / finder.summary.events:.1f} jets"
)

out, options = scratch / "out.root", Path(taureco_key4hep.__file__).with_name("options.py")
jobs = [
    command(
        "k4run", options, "--IOSvc.Input", *[source] * copies, "--IOSvc.Output", out, repeats=1
    ).seconds
    for copies in (1, 21)
]
per_event = (jobs[1] - jobs[0]) / (20 * len(frames))
print(
    f"k4run: {1e3 * per_event:.2f} ms an event with I/O, "
    f"and {jobs[0] - per_event * len(frames):.0f} s to start"
)

writer = podio.root_io.RNTupleWriter(str(scratch / "rntuple.root"))
for frame in frames * 50:
    writer.write_frame(frame, "events")
writer._writer.finish()
usage = taureco("run", scratch / "rntuple.root", "-o", out, remove=out)
jets = int(re.search(r"(\d+) jets", usage.output)[1])
print(f"RNTuple, {50 * len(frames)} events, converted: {jets / usage.seconds:,.0f} jets/s")
