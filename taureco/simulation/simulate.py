"""`taureco simulate`: seeded batches of events, made in parallel and written as one file."""

from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, model_validator
from tqdm import tqdm

from taureco._version import __version__
from taureco.core.frozen import Frozen, Positive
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

_BATCH = 1000  # generated events that share one seed, energy and polarisation


class Sample(Frozen):
    process: str
    events: int = Field(ge=1)
    energy: tuple[Positive, Positive] | None = None  # each batch draws one from this range
    detector: Literal["cld", "idea"] = "cld"
    vertex: Literal["narrow", "wide", "both"] = "narrow"
    vary: bool = False  # the response, the beam and the tau polarisation, from batch to batch
    reuse: int = Field(1, ge=1)  # responses per generated event
    seed: int = Field(1, ge=0)

    @model_validator(mode="after")
    def _is_possible(self) -> "Sample":
        if self.process not in PROCESSES:
            raise ValueError(f"the process must be one of {', '.join(PROCESSES)}")
        lowest = PROCESSES[self.process].lowest_energy
        if self.energy and not lowest <= self.energy[0] <= self.energy[1] <= 3000:
            raise ValueError(
                f"{self.process} needs a rising energy range within {lowest} to 3000 GeV"
            )
        return self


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
        for batch in ordered_map(partial(simulate_batch, sample), starts, workers, processes=True):
            for events, contents in batch:
                file.add(contents)
                file.add_empty_parameters(events)
                bar.update(events)


def simulate_batch(sample: Sample, start: int) -> list[tuple[int, list[Content]]]:
    rng, process = np.random.default_rng([sample.seed, start]), PROCESSES[sample.process]
    stop = min(start + _BATCH * sample.reuse, sample.events)
    count = -((start - stop) // sample.reuse)
    energy = rng.uniform(*sample.energy) if sample.energy else process.energy
    polarisation = rng.uniform(-1, 1) if sample.vary else None
    generated = generate(process, energy, count, int(rng.integers(1, 900_000_000)), polarisation)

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
