"""Work out a file's collections from its branches, when no podio metadata lists them."""

from collections.abc import Iterator

import numpy as np

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection, collection_id
from taureco.edm4hep.metadata import PARAMETER_BRANCHES
from taureco.edm4hep.source.generations import OLD_TYPES, Columns
from taureco.edm4hep.source.guessed_ids import EVENTS_AT_ONCE, GuessedIds
from taureco.rootio.classes import item_of

UNKNOWN_TYPE = "unknown"
# Links name these by the interface that they share.
_TRACKER_HITS = ("TrackerHit3D", "TrackerHitPlane", "SenseWireHit")


def infer_catalog(columns: Columns, id_table: dict[int, str] | None) -> Catalog:
    """Every collection gets the hash of its name as its ID; `columns` renumbers the relations."""
    owners = Catalog(_owning_collections(columns))
    subsets = _subset_names(columns, owners)
    if id_table is not None:
        ids = {number: collection_id(name) for number, name in id_table.items()}
        columns.renumber = lambda number: ids.get(number, 0)
    elif columns.is_numbered:
        columns.renumber = GuessedIds(columns, owners, subsets)

    collections = []
    for owner in owners.values():
        if owner.type == schema.GENERIC_LINK:
            source, target = (_target(columns, owners, owner.name, end) for end in ("from", "to"))
            type_name = UNKNOWN_TYPE
            if source and target:
                type_name = schema.link_type(_link_end(source), _link_end(target))
            owner = Collection.new(owner.name, type_name)
        collections.append(owner)
    for name in subsets:
        # One that is always empty gives no hint; in practice those are Delphes' leptons.
        parent = _target(columns, owners, name, schema.SUBSET)
        parent = parent or Collection.new(name, schema.PARTICLE)
        collections.append(Collection.new(name, parent.type, True, parent.schema))
    return Catalog(collections)


def _owning_collections(columns: Columns) -> Iterator[Collection]:
    store = columns.store
    for branch, type_name in store.types.items():
        item = item_of(type_name)
        if columns.is_side_branch(branch) or branch in PARAMETER_BRANCHES or item == type_name:
            continue
        if item in schema.USER_DATA:
            yield Collection.new(branch, schema.USER_DATA[item])
        elif item.endswith("Data") and "RecoParticleRef" not in item:
            type_name = item.removesuffix("Data") + "Collection"
            version = store.version(branch)
            yield Collection.new(branch, OLD_TYPES.get(type_name, type_name), schema=version)


def _subset_names(columns: Columns, owners: Catalog) -> list[str]:
    suffix = "#0" if columns.is_numbered else f"_{schema.SUBSET}"
    names = [name.removesuffix(suffix) for name in columns.store.types if name.endswith(suffix)]
    return [name for name in names if name not in owners]


def _target(columns: Columns, owners: Catalog, name: str, part: str) -> Collection | None:
    """The first collection that a relation is found to point into."""
    size = columns.store.size if columns.branch(name, part) else 0
    for start in range(0, size, EVENTS_AT_ONCE):
        links = columns.read(name, part, schema.LINK, start, min(start + EVENTS_AT_ONCE, size))
        if len(ids := np.unique(links["collectionID"][links["index"] >= 0])):
            return next(filter(None, map(owners.by_id.get, ids.tolist())), None)
    return None


def _link_end(collection: Collection) -> str:
    name = collection.type.removeprefix("edm4hep::").removesuffix("Collection")
    return "TrackerHit" if name in _TRACKER_HITS else name
