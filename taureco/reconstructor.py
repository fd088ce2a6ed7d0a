"""The one reconstruction path, which files, arrays, podio frames and Gaudi all take."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import awkward as ak
import numpy as np

from taureco._version import __version__
from taureco.core.events import Events
from taureco.core.parallel import default_threads, ordered_map
from taureco.edm4hep.catalog import Catalog, Chunk
from taureco.edm4hep.content import Content, memory_chunk
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.arrays import array_chunk
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.taus.arrays import tau_array
from taureco.edm4hep.taus.collections import OutputNames, tau_collections
from taureco.errors import TaurecoWarning
from taureco.model.domain_flags import Flag, domain_flags
from taureco.model.loading import load_model
from taureco.reco.candidates import build_jets
from taureco.reco.jet_frame import JetFrame
from taureco.reco.taus import parameter_names, select_taus
from taureco.settings import Settings
from taureco.summary import Summary

_EVENTS_PER_CHUNK = 2000


class Reconstructor:
    """Holds a loaded model; safe to share between threads. The options are those of `Settings`."""

    def __init__(self, model: str | os.PathLike[str] = "default", **options: Any) -> None:
        self.settings = settings = Settings.checked({"model": model, **options})
        self.model = load_model(settings.model, settings.device)
        self.names = OutputNames(settings.name, settings.truth)
        self.threads = settings.threads or default_threads()
        spec = self.model.spec
        self._definition = spec.jets
        if settings.beam_spot:
            self._definition = spec.jets.model_copy(update={"beam_spots": (settings.beam_spot,)})
        self._thresholds = {
            str(name): point.threshold for name, point in spec.working_points.items()
        }
        self._inputs = settings.inputs.for_jets(spec.jets)

    def reconstruct(self, events: Any) -> Any:
        """Taus, as an awkward array of type `events * var * tau`.

        `events` is the name of an EDM4hep file, uproot's arrays of one, or lists of particles.
        """
        total, arrays = Summary(), []
        for size, contents, summary in self._results(events):
            arrays.append(self.as_array(size, contents))
            total.add(summary)
        if total.is_suspicious:
            warnings.warn("; ".join(total.notes()), TaurecoWarning, 2)
        return arrays[0] if len(arrays) == 1 else ak.concatenate(arrays)

    def _results(self, events: Any) -> Iterator[tuple[int, list[Content], Summary]]:
        def work(chunk: Chunk) -> tuple[int, list[Content], Summary]:
            return chunk.size, *self.process(chunk, self.inputs(chunk.catalog))

        if isinstance(events, Events):
            yield events.size, *self.process_events(events)
        elif isinstance(events, str | os.PathLike):
            with EventFile(events) as file, file.naming():
                ranges = file.ranges(self.inputs(file.catalog).particles, 0, file.size)
                yield from ordered_map(
                    work, (file.chunk(*entries) for entries in ranges), self.threads
                )
        elif isinstance(events, ak.Array) and len(events) > _EVENTS_PER_CHUNK:
            starts = range(0, len(events), _EVENTS_PER_CHUNK)
            chunks = (array_chunk(events[start : start + _EVENTS_PER_CHUNK]) for start in starts)
            yield from ordered_map(work, chunks, self.threads)
        else:
            yield work(array_chunk(events))

    def inputs(self, catalog: Catalog) -> CollectionNames:
        """The collections to read from a source with this catalog."""
        return self._inputs.resolved(catalog)

    def process(self, chunk: Chunk, inputs: CollectionNames) -> tuple[list[Content], Summary]:
        return self.process_events(gather(chunk, inputs), chunk.catalog[inputs.particles].schema)

    def process_events(self, events: Events, stamp: int = 0) -> tuple[list[Content], Summary]:
        jets = build_jets(events, self._definition)
        frame = JetFrame.of(jets)
        predictions = self.model.predict(jets, frame)
        flags = domain_flags(jets, frame, self.model.spec.domain)
        is_sound = predictions.is_finite()
        if not is_sound.all():
            events.oddities["jets on which the model gave no finite result (left out)"] = int(
                (~is_sound).sum()
            )
            predictions.score[~is_sound] = np.nan
        taus = select_taus(
            events, jets, predictions, flags, self._thresholds, self.settings.working_point
        )
        summary = Summary(
            events.size,
            len(jets),
            Counter(taus.predictions.decay_mode.tolist()),
            oddities=+events.oddities,
        )
        if flags.any():
            summary.outside_domain = +Counter(
                {f: int(np.count_nonzero(flags & f.value)) for f in Flag}
            )
        summary.model, summary.device = self.model.spec.name, self.model.device
        return tau_collections(events, taus, self.names, stamp), summary

    def as_array(self, events: int, contents: list[Content]) -> Any:
        return tau_array(
            memory_chunk(events, contents), self.names, parameter_names(self.names.with_truth)
        )

    def metadata(self) -> Parameters:
        """What goes into the output's metadata frame."""
        spec, parameters = self.model.spec, self.names.particle_id_meta()
        facts = {
            "taureco_version": __version__,
            "model_name": spec.name,
            "model_sha256": self.model.digest,
            "settings": self.settings.recorded(),
            "sources": json.dumps(spec.sources()),
        }
        parameters["String"] |= {f"{self.names.taus}__{key}": [text] for key, text in facts.items()}
        return parameters
