"""`taureco simulate`: seeded batches of events, made in parallel and written as one file."""

from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from taureco._version import __version__
from taureco.core.parallel import default_threads, ordered_map
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.content import Content
from taureco.edm4hep.write.output import podio_output
from taureco.paths.atomic import PathLike, atomic_output
from taureco.simulation.beam import VERTEX_SPREADS, Beam, place, rescale
from taureco.simulation.detectors import DETECTORS
from taureco.simulation.generator import generate
from taureco.simulation.processes import PROCESSES
from taureco.simulation.response import respond
from taureco.simulation.sample import Sample

_BATCH = 1000  # generated events that share one seed, energy and polarisation


def simulate(
    sample: Sample,
    output: PathLike,
    jobs: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> None:
    """The same sample gives the same events, whatever the number of jobs."""
    starts = range(0, sample.events, _BATCH * sample.reuse)
    workers = min(jobs or default_threads(), len(starts))
    with (
        atomic_output(output, force) as path,
        podio_output(path, Path(output).name) as file,
        tqdm(total=sample.events, unit=" events", disable=None if progress else True) as bar,
    ):
        file.frames[0]["String"]["taureco_simulate"] = [__version__, sample.model_dump_json()]
        for batch in ordered_map(partial(simulate_batch, sample), starts, workers, "spawn"):
            for events, contents in batch:
                file.add(contents)
                file.add_empty_parameters(events)
                bar.update(events)


def simulate_batch(sample: Sample, start: int) -> list[tuple[int, list[Content]]]:
    rng, process = np.random.default_rng([sample.seed, start]), PROCESSES[sample.process]
    stop = min(start + _BATCH * sample.reuse, sample.events)
    count = -((start - stop) // sample.reuse)
    energy = rng.uniform(*sample.energy) if sample.energy else process.energy
    settings = sample.pythia_settings(rng.uniform(-1, 1) if sample.vary else sample.polarisation)
    generated = generate(settings, energy, count, int(rng.integers(1, 900_000_000)))

    batch = []
    for first in range(start, stop, count):
        events = min(count, stop - first)
        primaries = generated.take(slice(generated.event.searchsorted(events)))
        vertex = str(rng.choice(list(VERTEX_SPREADS))) if sample.vertex == "both" else sample.vertex
        beam, detector = Beam(VERTEX_SPREADS[vertex]), DETECTORS[sample.detector][vertex]
        if sample.vary:
            spread = np.multiply(beam.spread, rng.lognormal(0.3 * (vertex == "narrow"), 0.35))
            beam, detector = Beam(tuple(spread), rng.uniform(0, 0.02)), detector.varied(rng)
            if sample.process == "ll":
                primaries = rescale(primaries, events, rng)
        header = Content.of(
            Collection.new("EventHeader", schema.EVENT_HEADER),
            events,
            np.arange(events),
            eventNumber=first + np.arange(events),
            runNumber=sample.seed % 2**31,
            weight=1,
        )
        contents = respond(place(primaries, events, beam, rng), events, detector, rng)
        batch.append((events, [header, *contents]))
    return batch
