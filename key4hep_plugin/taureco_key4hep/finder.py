"""The pipeline on one event's podio collections. It needs none of EDM4hep's Python bindings."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, TypeAlias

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
from taureco_key4hep.tables import make_collection, read_rows

if TYPE_CHECKING:
    import ROOT

PodioCollection: TypeAlias = "ROOT.podio.CollectionBase"
Made = list[tuple[Collection, int]]  # new collections by address, which the receiver must own
_RELATED_TYPES = (schema.PARTICLE, schema.TRACK, schema.CLUSTER)


class Finder:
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
        self._new_event = declare("collections.h").Event

    def make(self, names: tuple[str, ...], get: Callable[[str], PodioCollection]) -> Made:
        """The tau collections of the event that has those `names`."""
        for name in set(names).difference(self._known):
            found = get(name)
            self._known[name] = Collection.new(
                name, str(found.getTypeName().data()), found.isSubsetCollection()
            )
        self._last_names = names  # other threads may add collections to the event at any time
        catalog, inputs, needed = self._plan(names)
        event = self._new_event()
        for collection in needed:
            event.add(collection.id, get(collection.name))
        tables: dict[tuple[str, str], Rows] = {}

        def read(name: str, part: str, _: Sequence[str]) -> Rows:
            if (name, part) not in tables:
                tables[name, part] = read_rows(event, catalog[name], part)
            return tables[name, part]

        contents, summary = self.pipeline.process(Chunk(1, catalog, read), inputs)
        for missing in (DANGLING_TRACKS, DANGLING_CLUSTERS):
            if summary.oddities[missing] and not self._allow_missing:
                raise InputError(
                    f"{inputs.particles} has {missing}; read that collection too (see "
                    "IOSvc.CollectionNames), or accept worse taus with --allow-missing"
                )
        self.summary.add(summary)
        for content in contents:
            make_collection(event, content)
        return [(c.collection, event.release(c.collection.id)) for c in contents]

    def parents_of_rest(self) -> list[str]:
        """The collections that the rest can point into, in the event that was seen last."""
        catalog, inputs, _ = self._plan(self._last_names)
        if not catalog[inputs.particles].is_subset:
            return [inputs.particles]
        return catalog.names(schema.PARTICLE)

    def _make_plan(
        self, names: tuple[str, ...]
    ) -> tuple[Catalog, CollectionNames, list[Collection]]:
        catalog = Catalog(self._known[name] for name in names)
        try:
            self.pipeline.names.check_free(catalog)
            inputs = self.pipeline.inputs(catalog)
        except InputError as error:
            raise InputError(f"the event {error}") from error
        named = inputs.vertices, inputs.generated
        needed = [c for c in catalog.values() if c.type in _RELATED_TYPES or c.name in named]
        return catalog, inputs, needed
