"""Taus for podio frames or collections, in your own event loop or algorithm."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import ClassVar, Protocol, TypeAlias

from taureco.core.advice import Spellings, advising, keyword_spellings
from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk, Collection
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.events.gather import DANGLING_CLUSTERS, DANGLING_TRACKS
from taureco.errors import InputError
from taureco.paths.identity import PathLike
from taureco.pipeline import Pipeline
from taureco.settings import Settings
from taureco.summary import Summary
from taureco_key4hep.glue import declare
from taureco_key4hep.tables import flattened, read_rows

cpp = declare("collections.h")

import edm4hep  # noqa: E402 (declare explains a missing stack)
import podio  # noqa: E402
import ROOT  # noqa: E402

PodioCollection: TypeAlias = "ROOT.podio.CollectionBase"

_CLASSES = {
    schema.PARTICLE: edm4hep.ReconstructedParticleCollection,
    schema.PARTICLE_ID: edm4hep.ParticleIDCollection,
    schema.VERTEX: edm4hep.VertexCollection,
    schema.TRUTH_LINK: edm4hep.RecoMCParticleLinkCollection,
}


class Frame(Protocol):
    """The methods of a `podio.Frame` that are used here. Gaudi's event store gets them too."""

    def getAvailableCollections(self) -> Sequence[str]: ...

    def get(self, name: str) -> PodioCollection: ...

    def put(self, collection: PodioCollection, name: str) -> object: ...


class TauFinder:
    """Finds the taus of one podio event at a time.

    Args:
        model: As for [`Reconstructor`][taureco.Reconstructor].
        allow_missing: Go on, with worse taus, if the event lacks the tracks or clusters that its
            particles point to.
        **options: The other options of [`Reconstructor`][taureco.Reconstructor].

    Attributes:
        summary: The [counts][taureco.Summary] of all the events so far.
    """

    _spellings: ClassVar[Spellings] = keyword_spellings([*Settings.model_fields, "allow_missing"])

    def __init__(
        self, model: PathLike = "default", allow_missing: bool = False, **options: object
    ) -> None:
        with advising(self._spellings):
            self.pipeline = Pipeline(Settings.checked({"model": model, **options}))
        self.summary = Summary()
        self._allow_missing = allow_missing
        self._known: dict[str, Collection] = {}
        self._plan = lru_cache(maxsize=64)(self._make_plan)

    def find(self, event: Frame | Mapping[str, PodioCollection]) -> dict[str, PodioCollection]:
        """New EDM4hep collections by name, for a `podio.Frame` or a dict of collections.

        Each keeps the event, and the collections that it points to, in memory.
        """
        with advising(self._spellings):
            return self._find(event)

    def _find(self, event: Frame | Mapping[str, PodioCollection]) -> dict[str, PodioCollection]:
        names = tuple(event if isinstance(event, Mapping) else event.getAvailableCollections())
        for name in set(names).difference(self._known):
            found: PodioCollection = event.get(name)
            self._known[name] = Collection.new(
                name, str(found.getTypeName().data()), found.isSubsetCollection()
            )
        self._last_names = names  # other threads may add collections to the event at any time
        catalog, inputs, needed = self._plan(names)
        source = cpp.Event()
        for collection in needed:
            source.add(collection.id, event.get(collection.name))

        @cache
        def table(name: str, part: str) -> Rows:
            return read_rows(source, catalog[name], part)

        def read(name: str, part: str, _: Sequence[str]) -> Rows:
            return table(name, part)

        contents, summary = self.pipeline.process(Chunk(1, catalog, read), inputs)
        for missing in (DANGLING_TRACKS, DANGLING_CLUSTERS):
            if summary.oddities[missing] and not self._allow_missing:
                raise InputError(
                    f"{inputs.particles} has {missing}; read that collection too (see "
                    "IOSvc.CollectionNames), or accept worse taus with --allow-missing"
                )
        self.summary.add(summary)

        made: dict[str, PodioCollection] = {}
        given = dict(event) if isinstance(event, Mapping) else event
        for content in contents:
            target = _CLASSES[content.collection.type]()
            # podio's relations are bare pointers, which dangle once their owner is freed.
            vars(target)["points_to"] = (given, *made.values())
            made[content.collection.name] = target
            if content.collection.is_subset:
                target.setSubsetCollection()
            count, values = flattened(content)
            if count:
                source.write(target, count, values)
            source.add(content.collection.id, target)
        return made

    def add_to(self, frame: Frame) -> None:
        """Put the taus into the frame."""
        for name, collection in self.find(frame).items():
            frame.put(collection, name)

    def add_metadata_to(self, frame: podio.Frame) -> None:
        """Put the ParticleID metadata and the provenance into a `metadata` frame."""
        for parameters in self.pipeline.metadata().values():
            for name, values in parameters.items():
                frame.put_parameter(name, values)

    def parents_of_rest(self) -> list[str]:
        """The collections that the rest can point into, in the event that `find` saw last."""
        catalog, inputs, _ = self._plan(self._last_names)
        if not catalog[inputs.particles].is_subset:
            return [inputs.particles]
        return [c.name for c in catalog.values() if c.type == schema.PARTICLE and not c.is_subset]

    def _make_plan(
        self, names: tuple[str, ...]
    ) -> tuple[Catalog, CollectionNames, list[Collection]]:
        catalog = Catalog(self._known[name] for name in names)
        try:
            self.pipeline.names.check_free(catalog)
            inputs = self.pipeline.inputs(catalog)
        except InputError as error:
            raise InputError(f"the event {error}") from error
        related, named = (
            (schema.PARTICLE, schema.TRACK, schema.CLUSTER),
            (inputs.vertices, inputs.generated),
        )
        return (
            catalog,
            inputs,
            [c for c in catalog.values() if c.type in related or c.name in named],
        )
