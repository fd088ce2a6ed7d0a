"""`Reconstructor`: taus from events, in memory."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import awkward as ak

from taureco.core.advice import advising, keyword_spellings
from taureco.core.events import Events
from taureco.core.parallel import ordered_map
from taureco.core.working_points import DEFAULT_WORKING_POINT
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.events.collection_names import AUTOMATIC
from taureco.edm4hep.source.arrays import array_chunk
from taureco.edm4hep.source.file import EventFile
from taureco.errors import TaurecoWarning
from taureco.paths.atomic import PathLike
from taureco.paths.expansion import expand_inputs
from taureco.pipeline import Pipeline, Recipe
from taureco.settings import BeamSpotLike, Names, Settings
from taureco.summary import Summary

_EVENTS_PER_CHUNK = 2000
_KEYWORDS = keyword_spellings(Settings.model_fields)


class Reconstructor:
    """Holds a loaded model, and finds taus with it.

    It is safe to share between threads. It can be pickled, for `multiprocessing`, Dask or coffea:
    the receiver loads the model again, and checks that it is the same one.

    Args:
        model: An ONNX file from `taureco export`, or `"default"`, `"hps"` or `"baseline"`.
        working_point: The cut on the score, such as `"loose"`, `"medium"` or `"tight"`.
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
        truth: Add the true decay mode, charge and visible momentum of each tau.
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

    def reconstruct(self, events: PathLike | Iterable[PathLike] | ak.Array) -> ak.Array:
        """Find the taus of some events."""
        total, arrays = Summary(), []
        with advising(_KEYWORDS):
            for taus, summary in self._results(events):
                arrays.append(taus)
                total.add(summary)
        if total.is_suspicious:
            warnings.warn("; ".join(total.notes()), TaurecoWarning, 2)
        return arrays[0] if len(arrays) == 1 else ak.concatenate(arrays)

    def _results(self, events: object) -> Iterator[tuple[ak.Array, Summary]]:
        pipeline = self._pipeline

        def work(chunk: Chunk) -> tuple[ak.Array, Summary]:
            contents, summary = pipeline.process(chunk, pipeline.inputs(chunk.catalog))
            return pipeline.as_array(chunk.size, contents), summary

        if isinstance(events, Events):
            contents, summary = pipeline.process_events(events)
            yield pipeline.as_array(events.size, contents), summary
        elif isinstance(events, ak.Array):
            starts = range(0, len(events) or 1, _EVENTS_PER_CHUNK)
            chunks = (array_chunk(events[start : start + _EVENTS_PER_CHUNK]) for start in starts)
            yield from ordered_map(work, chunks, min(pipeline.threads, len(starts)))
        else:
            for path in expand_inputs(events):  # type: ignore[arg-type]
                with EventFile(path) as file, file.naming():
                    ranges = file.ranges(pipeline.inputs(file.catalog).particles, 0, file.size)
                    chunks = (file.chunk(*entries) for entries in ranges)
                    yield from ordered_map(work, chunks, min(pipeline.threads, len(ranges)))

    def __getstate__(self) -> Recipe:
        return self._pipeline.recipe

    def __setstate__(self, recipe: Recipe) -> None:
        self._pipeline = recipe.build()

    def __getattr__(self, name: str) -> Any:
        """For the modules that do not take a `Pipeline` yet."""
        return getattr(self._pipeline, name)
