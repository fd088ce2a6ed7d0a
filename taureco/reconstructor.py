"""`Reconstructor`: taus from events, in memory."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import TypeAlias

import awkward as ak
import uproot

from taureco.core.advice import advising, keyword_spellings
from taureco.core.events import Events
from taureco.core.parallel import ordered_map
from taureco.core.vectors import joined
from taureco.core.working_points import DEFAULT_WORKING_POINT
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.edm4hep.source.arrays import array_chunk
from taureco.edm4hep.source.file import EventFile
from taureco.errors import InputError, TaurecoWarning
from taureco.paths.entries import EntriesLike, EntryCounter
from taureco.paths.expansion import Paths
from taureco.paths.identity import PathLike
from taureco.pipeline import Pipeline, Recipe
from taureco.provenance.repeats import distinct_inputs
from taureco.settings import BeamSpotLike, Names, Settings
from taureco.summary import Summary

EventsLike: TypeAlias = Paths | uproot.TTree | uproot.ReadOnlyDirectory | ak.Array

_EVENTS_PER_CHUNK = 2000
_KEYWORDS = keyword_spellings([*Settings.model_fields, "entries"])


class Reconstructor:
    """Holds a loaded model, and finds taus with it.

    It is safe to share between threads. It can be pickled, for `multiprocessing`, Dask or coffea:
    the receiver loads the model again, and checks that it is the same one.

    Args:
        model: An ONNX file of your own, or `"default"`, `"hps"`, `"baseline"` or `"qkappa"`.
        working_point: The cut on the score, `"very-loose"`, `"loose"`, `"medium"` or `"tight"`.
            `"none"` keeps every jet.
        device: `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`.
        threads: By default `OMP_NUM_THREADS`, or else the cores that the process may use.
        name: The name of the tau collection in files and frames.
        particles: The input's particle collection, which may be a subset.
        tracks: Take the particles' tracks, by index, from this collection.
        vertices: Take the primary vertex from this collection (`"auto"` finds it), instead of
            fitting one.
        jets: Use the jets of this collection as the candidates, instead of clustering.
        exclude: Remove the particles of these collections before clustering.
        beam_spot: The prior of the vertex fit in mm: three sizes, then optionally the centre.
        ignore_lifetime: Hide the impact parameters from the model, so that the selection does
            not depend on how far a tau flew.
        truth: Add every generator tau, and what each tau and lepton really was.
        mc_particles: The generator particle collection, for `truth`.

    Raises:
        TaurecoError: An option is wrong, or the model or the device cannot be used.

    Examples:
        >>> import pickle, taureco
        >>> reconstructor = taureco.Reconstructor(working_point="medium", exclude=["Muon"])
        >>> pickle.loads(pickle.dumps(reconstructor)).settings.exclude
        ('Muon',)
    """

    def __init__(
        self,
        model: PathLike = "default",
        *,
        working_point: str = DEFAULT_WORKING_POINT,
        device: str = "auto",
        threads: int | None = None,
        name: str = "Taus",
        particles: str = AUTOMATIC,
        tracks: str | None = None,
        vertices: str | None = None,
        jets: str | None = None,
        exclude: Names = (),
        beam_spot: BeamSpotLike | None = None,
        ignore_lifetime: bool = False,
        truth: bool = False,
        mc_particles: str = AUTOMATIC,
    ) -> None:
        with advising(_KEYWORDS):
            self._pipeline = Pipeline(Settings.from_arguments(locals()))

    @property
    def settings(self) -> Settings:
        """The options that it was made with."""
        return self._pipeline.settings

    @property
    def threads(self) -> int:
        """The number of threads that it works with."""
        return self._pipeline.threads

    def reconstruct(self, events: EventsLike, *, entries: EntriesLike = None) -> ak.Array:
        """Find the taus of some events.

        Args:
            events: One of these:

                - a file, a URL, a glob or a file list, or several, as for [`run`][taureco.run];
                - such a file or its `events` tree, opened by uproot;
                - the result of that tree's `arrays()`;
                - coffea's FCC events;
                - [plain lists of particles](python.md#plain-lists-of-particles).
            entries: Only these events: `"100:200"` or `(100, 200)`.

        Returns:
            An array of type `events * var * tau`, with each event's taus by falling energy. A tau
                is a `vector` momentum with [more fields](output.md#arrays-and-parquet).

        Raises:
            TaurecoError: The events cannot be read, or lack a collection or a field.

        Warns:
            TaurecoWarning: Many jets are unlike the model's training, or have defects.

        Examples:
            >>> import taureco, uproot
            >>> reconstructor = taureco.Reconstructor()
            >>> taus = reconstructor.reconstruct("examples/events.edm4hep.root")
            >>> len(taus), taus.pt.typestr
            (40, '40 * var * float32')
            >>> tree = uproot.open("examples/events.edm4hep.root")["events"]
            >>> len(reconstructor.reconstruct(tree, entries=(0, 5)))
            5
        """
        return self._collected(events, entries, only_taus=True)

    def reconstruct_all(self, events: EventsLike, *, entries: EntriesLike = None) -> ak.Array:
        """Find the taus and the leptons of some events.

        Args:
            events: As for [`reconstruct`][taureco.Reconstructor.reconstruct].
            entries: Only these events: `"100:200"` or `(100, 200)`.

        Returns:
            One record an event, with the lists `taus` and `leptons` and, with `truth`,
                `true_taus`. [Output](output.md#arrays-and-parquet) gives their fields.

        Examples:
            >>> import taureco
            >>> reconstructor = taureco.Reconstructor(truth=True)
            >>> reconstructor.reconstruct_all("examples/events.edm4hep.root").fields
            ['taus', 'leptons', 'true_taus']
        """
        return self._collected(events, entries, only_taus=False)

    def _collected(self, events: EventsLike, entries: EntriesLike, only_taus: bool) -> ak.Array:
        total, arrays = Summary(), []
        with advising(_KEYWORDS):
            for taus, summary in self._results(events, entries, only_taus):
                arrays.append(taus)
                total.add(summary)
        if total.is_suspicious:
            warnings.warn("; ".join(total.notes()), TaurecoWarning, 3)
        return joined(arrays)

    def _results(
        self, events: EventsLike | Events, entries: EntriesLike, only_taus: bool
    ) -> Iterator[tuple[ak.Array, Summary]]:
        pipeline, counter = self._pipeline, EntryCounter(entries)
        shape = pipeline.as_array if only_taus else pipeline.as_events

        def work(chunk: Chunk) -> tuple[ak.Array, Summary]:
            contents, summary = pipeline.process(chunk, pipeline.inputs(chunk.catalog), only_taus)
            return shape(chunk.size, contents), summary

        def work_on(file: EventFile, entries: tuple[int, int]) -> tuple[ak.Array, Summary]:
            return work(file.chunk(*entries))

        if isinstance(events, Events):
            contents, summary = pipeline.process_events(events, only_taus=only_taus)
            yield shape(events.size, contents), summary
        elif isinstance(events, ak.Array):
            start, stop = counter.next_file(len(events))
            counter.check_start()
            firsts = range(start, max(stop, start + 1), _EVENTS_PER_CHUNK)
            chunks = (array_chunk(events[n : min(n + _EVENTS_PER_CHUNK, stop)]) for n in firsts)
            yield from ordered_map(work, chunks, min(pipeline.threads, len(firsts)))
        else:
            for path in counter.while_needed(distinct_inputs(_paths_of(events))):
                with EventFile(path) as file, file.naming():
                    particles = pipeline.inputs(file.catalog).particles
                    ranges = file.ranges(particles, *counter.next_file(file.size))
                    yield from pipeline.map_ranges(partial(work_on, file), file, ranges)

    def __getstate__(self) -> Recipe:
        return self._pipeline.recipe

    def __setstate__(self, recipe: Recipe) -> None:
        self._pipeline = recipe.build()


def _paths_of(events: EventsLike) -> Paths:
    """What uproot has open is opened anew, since taureco decodes podio's baskets itself."""
    if not isinstance(events, uproot.Model | uproot.ReadOnlyDirectory):
        return events
    place, path = events.object_path.partition(";")[0], events.file.file_path
    if place not in ("/", "/events") or not isinstance(path, str):
        raise InputError(f"{place} is not the events of a named file; give its tree's arrays()")
    return path
