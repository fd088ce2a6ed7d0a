"""The one path from events to taus, which files, arrays, podio frames and Gaudi all take."""

import json
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

import awkward as ak
import numpy as np

from taureco._version import __version__
from taureco.core.events import Events
from taureco.core.parallel import Item, Result, can_fork, default_threads, ordered_map
from taureco.core.working_points import NO_CUT, WORKING_POINTS
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk, Collection
from taureco.edm4hep.content import Content, memory_chunk
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.events.gather import gather
from taureco.edm4hep.metadata import Parameters
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.taus.arrays import collection_array, event_array
from taureco.edm4hep.taus.collections import parameter_names, tau_collections
from taureco.edm4hep.taus.names import OutputNames, ParameterNames
from taureco.errors import ModelError, SettingsError
from taureco.model.domain_flags import Flag, domain_flags
from taureco.model.loading import load_model
from taureco.model.spec import Spec
from taureco.reco.candidates import build_jets
from taureco.reco.findings import Findings, Selection
from taureco.reco.jet_frame import JetFrame
from taureco.settings import Settings
from taureco.summary import Summary

Processed = tuple[list[Content], Summary]  # the tau collections, and what was counted


class Pipeline:
    """A loaded model with its settings. It is safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        model = load_model(settings.model, settings.device)
        self.model = model.blind_to_lifetime() if settings.ignore_lifetime else model
        self.recipe = Recipe(settings.with_absolute_model(), self.model.digest)
        self.names = OutputNames(settings.name, settings.truth)
        self.threads = settings.threads or default_threads()
        spec = self.model.spec
        self._selection = Selection(
            settings.jet_definition(spec.jets), _thresholds(spec, settings), settings.working_point
        )
        self._inputs = settings.inputs.for_jets(spec.jets)

    def inputs(self, catalog: Catalog) -> CollectionNames:
        """The collections to read from a source with this catalog."""
        return self._inputs.resolved(catalog)

    def map_ranges(
        self, work: Callable[[Item], Result], file: EventFile, ranges: Sequence[Item]
    ) -> Generator[Result, None, None]:
        """Work on a file's ranges of events side by side, and give the results in order."""
        # Neither a GPU's context nor a connection survives a fork.
        forks = can_fork() and self.model.device == "cpu" and not file.directory.is_remote
        workers = min(self.threads, len(ranges))
        return ordered_map(work, ranges, workers, "fork" if forks else "thread")

    def process(self, chunk: Chunk, inputs: CollectionNames, only_taus: bool = False) -> Processed:
        stamp = chunk.catalog[inputs.particles].schema
        return self.process_events(gather(chunk, inputs), stamp, only_taus)

    def process_events(self, events: Events, stamp: int = 0, only_taus: bool = False) -> Processed:
        """`stamp` is the schema version of the input's particles. `only_taus` spares the work
        that `as_array` has no use for."""
        found, summary = self._find(events, only_taus)
        return tau_collections(events, found, self.names, stamp), summary

    def _find(self, events: Events, only_taus: bool = False) -> tuple[Findings, Summary]:
        jets = build_jets(events, self._selection.definition)
        frame = JetFrame.of(jets)
        predictions = self.model.predict(jets, frame)
        flags = domain_flags(jets, frame, self.model.spec.domain)
        if self.settings.ignore_lifetime:
            flags &= ~Flag.DISPLACED.value
        is_sound = predictions.is_finite()
        if not is_sound.all():
            events.oddities["jets on which the model gave no finite result (left out)"] = int(
                (~is_sound).sum()
            )
            predictions.score[~is_sound] = np.nan
        found = self._selection.findings(events, jets, frame, predictions, flags, only_taus)
        summary = Summary(
            events=events.size,
            jets=len(jets),
            taus_by_mode=Counter(found.taus.predictions.decay_mode.tolist()),
            oddities=+events.oddities,
            model=self.model.spec.name,
            device=self.model.device,
        )
        if flags.any():
            summary.outside_domain = +Counter(
                {flag: int(np.count_nonzero(flags & flag.value)) for flag in Flag}
            )
        return found, summary

    def as_array(self, events: int, contents: list[Content]) -> ak.Array:
        """The taus."""
        chunk, names = memory_chunk(events, contents), self.names
        return collection_array(chunk, names.taus, names, self._parameter_names)

    def as_events(self, events: int, contents: list[Content]) -> ak.Array:
        """The taus, the leptons and, with truth, the generator taus."""
        return event_array(memory_chunk(events, contents), self.names, self._parameter_names)

    def empty_result(self) -> ak.Array:
        """An array of no events, which has the type of every result."""
        return self.as_events(0, self.process_events(self._no_events())[0])

    @cached_property
    def _parameter_names(self) -> ParameterNames:
        return parameter_names(self._find(self._no_events())[0], self.names)

    def _no_events(self) -> Events:
        kinds = {"Particles": schema.PARTICLE, "Generated": schema.MC_PARTICLE}
        nothing = np.empty(0, np.int64)
        chunk = memory_chunk(0, (Content.of(Collection.new(*k), 0, nothing) for k in kinds.items()))
        generated = "Generated" if self.settings.truth else None
        return gather(chunk, CollectionNames("Particles", generated=generated))

    def metadata(self) -> Parameters:
        """What goes into the output's metadata frame."""
        spec, parameters = self.model.spec, self.names.particle_id_meta(self._parameter_names)
        facts = {
            "taureco_version": __version__,
            "model_name": spec.name,
            "model_sha256": self.model.digest,
            "settings": self.settings.recorded(),
            "sources": json.dumps(spec.sources()),
        }
        parameters["String"] |= {f"{self.names.taus}__{key}": [text] for key, text in facts.items()}
        return parameters


def _thresholds(spec: Spec, settings: Settings) -> dict[str, float]:
    points = spec.working_points
    if settings.working_point not in (*points, NO_CUT):
        raise SettingsError(
            f"the model {spec.name} has no working point {settings.working_point}; "
            f"use one of {', '.join(points)}"
        )
    return {name: points[name].threshold for name in WORKING_POINTS if name in points}


@dataclass(frozen=True)
class Recipe:
    """What another process needs to build the same pipeline. onnxruntime cannot be pickled."""

    settings: Settings
    model_digest: str

    def build(self) -> Pipeline:
        pipeline = Pipeline(self.settings)
        if pipeline.model.digest != self.model_digest:
            raise ModelError(
                f"{self.settings.model}: is not the model that this job started with; "
                "use the same taureco and the same model file everywhere"
            )
        return pipeline
