"""Re-encode collections whose bytes cannot be copied: RNTuple's, and those of old generations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Collection, branch_name
from taureco.edm4hep.content import Content, Filling
from taureco.edm4hep.source.file import EventFile
from taureco.edm4hep.source.stores import NTupleStore
from taureco.rootio.classes import NUMBERS, Struct, item_of
from taureco.rootio.tree import Tree

_USER_DATA = "podio::UserDataCollection"


def write_ntuple(
    tree: Tree, store: NTupleStore, branches: Iterable[str], start: int, stop: int
) -> None:
    """An RNTuple describes its own classes, so every collection can be carried."""
    for branch in branches:
        item = store.item(branch)
        if isinstance(item, Struct):
            item = schema.stamped(item, min(store.version(branch), 2**15 - 1))
        if isinstance(item, Struct) or item in NUMBERS:
            tree.fill(branch, item, store.read(branch, store.members(branch), start, stop))
        else:
            tree.fill_lists(branch, store.types[branch], store.lists(branch, start, stop))


def can_upgrade(collection: Collection) -> bool:
    """An old ParticleID cannot be: its relation to the particle ran the other way."""
    is_known = collection.type in schema.DATATYPES.keys() - {schema.PARTICLE_ID}
    return is_known or collection.type.startswith(_USER_DATA)


def _members(item: str | Struct) -> list[str]:
    return [leaf.path for leaf in item.leaves()] if isinstance(item, Struct) else [""]


def upgraded(file: EventFile, collection: Collection, start: int, stop: int) -> Iterator[Filling]:
    """An old collection in today's layout."""
    name, read = collection.name, file.chunk(start, stop).read
    if collection.type.startswith(_USER_DATA):
        yield branch_name(name), item_of(file.columns.store.types[name]), read(name, "", [""])
    elif collection.is_subset:
        yield from Content(
            collection, {schema.SUBSET: read(name, schema.SUBSET, schema.LINK)}
        ).branches()
    else:
        layout = schema.DATATYPES[collection.type].parts()
        absent = {part for part in layout if file.columns.branch(name, part) is None}
        parts = {
            part: read(name, part, _members(item))
            for part, item in layout.items()
            if part not in absent
        }
        ranges = {member for part in absent for member in schema.span(part)}
        parts[""] = replace(
            parts[""], columns={m: v for m, v in parts[""].columns.items() if m not in ranges}
        )
        yield from Content(collection, parts).branches()


def lost_members(file: EventFile, collection: Collection) -> list[str]:
    """Members of an old collection that today's type does not have."""
    if collection.is_subset or collection.type not in schema.DATATYPES:
        return []
    today = _members(schema.DATATYPES[collection.type].data)
    found = file.columns.stored_members(collection.name, "", today).values()
    lost = [m for m in file.columns.store.members(collection.name) if m not in found]
    return [f"{collection.name}.{m.removesuffix('_begin')}" for m in lost if not m.endswith("_end")]
