"""Follow podio's relations, which name an object by collection ID and index within the event."""

from dataclasses import dataclass

import numpy as np

from taureco.core.ragged import Array, Rows, Table, distinct, expand, owners_of, ranks_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.errors import InputError


@dataclass
class Links(Table):
    owner: Array  # row of the object that holds the link; sorted
    event: Array
    collection: Array
    index: Array


class Pool:
    """The objects of several collections, numbered one collection after another."""

    def __init__(self, offsets: dict[int, Array]) -> None:
        self._offsets = offsets

    def rows(self, links: Links) -> Array:
        """Where each link points; -1 if it dangles or points elsewhere."""
        rows, base = np.full(len(links.index), -1), 0
        for collection, offsets in self._offsets.items():
            row = offsets[links.event] + links.index
            hit = (links.collection == collection) & (links.index >= 0)
            rows = np.where(hit & (row < offsets[links.event + 1]), base + row, rows)
            base += offsets[-1]
        return rows


def object_ids(collection: Collection, offsets: Array) -> Array:
    """A row for each object: its collection's ID, and its index within the event."""
    ids = np.empty((offsets[-1], 2), np.int64)
    collection_ids, indices = ids.T
    collection_ids[:], indices[:] = collection.id, ranks_of(offsets)
    return ids


def spanned(objects: Rows, event: Array, part: str, side: Rows) -> tuple[Array, Array]:
    """The rows of a side branch that each object's range covers, and whose they are."""
    begin, end = schema.span(part)
    first = side.offsets[event]
    stops = np.minimum(first + objects[end], side.offsets[1:][event])
    starts = first + objects[begin]
    return expand(starts, np.maximum(stops - starts, 0))


def read_links(chunk: Chunk, name: str, objects: Rows, event: Array, part: str) -> Links:
    side = chunk.read(name, part, schema.LINK)
    owner, row = spanned(objects, event, part, side)
    return Links(owner, event[owner], side["collectionID"][row], side["index"][row])


def read_members(chunk: Chunk, name: str) -> Links:
    """Links to the objects of a collection, be it a subset or not."""
    collection = chunk.catalog[name]
    if collection.is_subset:
        rows = chunk.read(name, schema.SUBSET, schema.LINK)
        ids, index = rows["collectionID"], rows["index"]
    else:
        rows = chunk.read(name, "", ())
        ids, index = object_ids(collection, rows.offsets).T
    return Links(np.arange(len(index)), owners_of(rows.offsets), ids, index)


def targets(chunk: Chunk, links: Links, type_name: str) -> list[Collection]:
    """The collections of that type that the links point into, as far as the source has them."""
    found = map(chunk.catalog.by_id.get, distinct(links.collection))
    return [c for c in found if c and c.type == type_name and not c.is_subset]


def parents_of(chunk: Chunk, name: str, subset: Links) -> list[Collection]:
    """The collections that own the particles of a subset."""
    parents = targets(chunk, subset, schema.PARTICLE)
    if len(parents) < len(np.unique(subset.collection[subset.index >= 0])):
        raise InputError(f"{name} is a subset of a collection that is missing; keep that one too")
    return parents
