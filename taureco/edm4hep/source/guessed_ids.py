"""Which collection an ID stands for, in an old file that has lost its table of IDs."""

from collections.abc import Iterator

import numpy as np

from taureco.core.ragged import Array, counts_of, distinct, owners_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, collection_id
from taureco.edm4hep.source.generations import Columns

EVENTS_AT_ONCE = 5000
_NULL_ID = 2**32 + schema.NULL_INDEX  # old podio stores -2, and IDs are read as unsigned
_TRACKER_HITS = (schema.TRACKER_HIT, "edm4hep::TrackerHitPlaneCollection")
_MC = (schema.MC_PARTICLE,)
# By type, the types that each relation may point to.
_TARGETS: dict[str, dict[str, tuple[str, ...]]] = {
    schema.PARTICLE: {
        "clusters": (schema.CLUSTER,),
        "tracks": (schema.TRACK,),
        "particles": (schema.PARTICLE,),
        "particleIDs": (schema.PARTICLE_ID,),
        "particleIDUsed": (schema.PARTICLE_ID,),
        "startVertex": (schema.VERTEX,),
    },
    schema.TRACK: {"trackerHits": _TRACKER_HITS, "tracks": (schema.TRACK,)},
    schema.CLUSTER: {"hits": (schema.CALORIMETER_HIT,), "clusters": (schema.CLUSTER,)},
    schema.VERTEX: {"associatedParticle": (schema.PARTICLE,)},
    schema.MC_PARTICLE: {"parents": _MC, "daughters": _MC},
    schema.TRUTH_LINK: {"from": (schema.PARTICLE,), "to": _MC},
}


class GuessedIds:
    """An ID is the smallest collection of the relation's type that holds all its indices.

    The first events decide. An ID that they do not have is looked for in the whole file.
    """

    def __init__(self, columns: Columns, owners: Catalog, subsets: list[str]) -> None:
        self._columns, self._owners, self._subsets = columns, owners, subsets
        self._names = self._guess(min(columns.store.size, EVENTS_AT_ONCE), {})
        self._has_seen_all = columns.store.size <= EVENTS_AT_ONCE

    def __call__(self, stored_id: int) -> int:
        """Today's ID, or 0 for a collection that is not in the file."""
        if not (stored_id in self._names or stored_id == _NULL_ID or self._has_seen_all):
            self._names = self._guess(self._columns.store.size, self._names)
            self._has_seen_all = True
        name = self._names.get(stored_id)
        return collection_id(name) if name else 0

    def _relations(self) -> Iterator[tuple[str | None, tuple[str, ...]]]:
        for owner in self._owners.values():
            for part, types in _TARGETS.get(owner.type, {}).items():
                yield self._columns.branch(owner.name, part), types
        for name in self._subsets:  # last, so that this is only assumed of an ID with no other use
            yield self._columns.branch(name, schema.SUBSET), (schema.PARTICLE,)

    def _guess(self, events: int, known: dict[int, str | None]) -> dict[int, str | None]:
        store = self._columns.store
        needs: dict[int, Array] = {}  # by ID: how many objects each event must have
        types: dict[int, tuple[str, ...]] = {}
        for branch, target_types in self._relations():
            for start in range(0, events if branch else 0, EVENTS_AT_ONCE):
                links = store.read(
                    branch or "", schema.LINK, start, min(start + EVENTS_AT_ONCE, events)
                )
                event = start + owners_of(links.offsets)
                index = links["index"].astype(int)  # maximum.at is slow on mixed types
                for number in set(distinct(links["collectionID"][index >= 0])) - {*known}:
                    types.setdefault(number, target_types)
                    need = needs.setdefault(number, np.zeros(events, int))
                    is_its = links["collectionID"] == number
                    np.maximum.at(need, event[is_its], index[is_its] + 1)
        names = dict(known)
        for number in sorted(needs, key=lambda number: -needs[number].sum()):
            sizes = {
                c.name: counts_of(store.read(c.name, (), 0, events).offsets)
                for c in self._owners.values()
                if c.type in types[number] and c.name not in names.values()
            }
            fitting = [name for name in sizes if (sizes[name] >= needs[number]).all()]
            names[number] = min(fitting, key=lambda name: sizes[name].sum(), default=None)
        return names
