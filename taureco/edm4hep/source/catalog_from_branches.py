"""Work out a file's collections from its branches, when no podio metadata lists them."""

from collections.abc import Iterator

import numpy as np

from taureco.core.ragged import Array, counts_of, owners_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Collection, collection_id
from taureco.edm4hep.metadata import PARAMETER_BRANCHES
from taureco.edm4hep.source.generations import OLD_TYPES, Columns
from taureco.rootio.classes import NUMBERS, item_of

UNKNOWN_TYPE = "unknown"
_SAMPLE_EVENTS = 5000
_TARGETS = {
    schema.PARTICLE: {
        "clusters": schema.CLUSTER,
        "tracks": schema.TRACK,
        "particles": schema.PARTICLE,
    },
    schema.MC_PARTICLE: {"parents": schema.MC_PARTICLE, "daughters": schema.MC_PARTICLE},
    schema.TRUTH_LINK: {"from": schema.PARTICLE, "to": schema.MC_PARTICLE},
}
_USER_DATA_NAMES = {"short": "int16_t", "int": "int32_t", "long": "int64_t"}


def infer_catalog(columns: Columns, id_table: dict[int, str] | None) -> Catalog:
    """Every collection gets the hash of its name as its ID; `columns` renumbers the relations."""
    owners = Catalog(_owning_collections(columns))
    if id_table is None and columns.is_numbered:
        id_table = _infer_ids(columns, owners)
    if id_table is not None:
        columns.renumbering = {number: collection_id(name) for number, name in id_table.items()}

    def target(name: str, part: str) -> Collection | None:
        ids = _sample(columns, name, part)[2]
        return next((owners.by_id[i] for i in np.unique(ids).tolist() if i in owners.by_id), None)

    collections = []
    for owner in owners.values():
        if owner.type == "podio::LinkCollection":
            ends = [target(owner.name, end) for end in ("from", "to")]
            names = ",".join(end.type.removesuffix("Collection") for end in ends if end)
            type_name = f"{owner.type}<{names}>" if all(ends) else UNKNOWN_TYPE
            owner = Collection.new(owner.name, type_name)
        collections.append(owner)
    for name in _subset_names(columns, owners):
        # One that is always empty gives no hint; in practice those are Delphes' leptons.
        parent = target(name, schema.SUBSET) or Collection.new(name, schema.PARTICLE)
        collections.append(Collection.new(name, parent.type, True, parent.schema))
    return Catalog(collections)


def _owning_collections(columns: Columns) -> Iterator[Collection]:
    store = columns.store
    for branch, type_name in store.types.items():
        item = item_of(type_name)
        if columns.is_side_branch(branch) or branch in PARAMETER_BRANCHES or item == type_name:
            continue
        if item in NUMBERS:
            plain = item.removeprefix("unsigned ")
            number = "u" * (plain != item) + _USER_DATA_NAMES.get(plain, plain)
            yield Collection.new(branch, f"podio::UserDataCollection<{number}>")
        elif item.endswith("Data") and "RecoParticleRef" not in item:
            type_name = item.removesuffix("Data") + "Collection"
            version = store.version(branch)
            yield Collection.new(branch, OLD_TYPES.get(type_name, type_name), schema=version)


def _subset_names(columns: Columns, owners: Catalog) -> list[str]:
    suffix = "#0" if columns.is_numbered else f"_{schema.SUBSET}"
    names = [name.removesuffix(suffix) for name in columns.store.types if name.endswith(suffix)]
    return [name for name in names if name not in owners]


def _sample(columns: Columns, name: str, part: str) -> tuple[Array, Array, Array]:
    """The event, index and collection ID of a relation's entries in the first events."""
    rows = columns.read(name, part, schema.LINK, 0, min(columns.store.size, _SAMPLE_EVENTS))
    valid = rows["index"] >= 0
    return owners_of(rows.offsets)[valid], rows["index"][valid], rows["collectionID"][valid]


def _infer_ids(columns: Columns, owners: Catalog) -> dict[int, str]:
    """An ID is the smallest collection of the relation's type that holds all its indices."""
    events = min(columns.store.size, _SAMPLE_EVENTS)
    needs: dict[tuple[int, str], Array] = {}
    for owner in owners.values():
        for part, target_type in _TARGETS.get(owner.type, {}).items():
            if columns.branch(owner.name, part) is None:
                continue
            event, index, ids = _sample(columns, owner.name, part)
            for number in np.unique(ids).tolist():
                need = needs.setdefault((number, target_type), np.zeros(events, int))
                np.maximum.at(need, event[ids == number], index[ids == number] + 1)
    table: dict[int, str] = {}
    for (number, target_type), need in sorted(needs.items(), key=lambda item: -item[1].sum()):
        free = [name for name in owners.names(target_type) if name not in table.values()]
        sizes = {name: counts_of(columns.read(name, "", (), 0, events).offsets) for name in free}
        if fitting := [name for name in free if (sizes[name] >= need).all()]:
            table[number] = min(fitting, key=lambda name: sizes[name].sum())
    return table
