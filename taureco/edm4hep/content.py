"""A collection's content for some events, built in memory to be written or reconstructed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from taureco.core.ragged import Array, Rows, offsets_from_owners, owners_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk, Collection, branch_name
from taureco.rootio.classes import Struct

Filling = tuple[str, str | Struct, Rows]  # a branch, what it is a vector of, and its next entries


def vector_columns(name: str, vectors: Array) -> dict[str, Array]:
    return dict(zip(schema.xyz(name), vectors.T))


def link_columns(object_ids: Array) -> dict[str, Array]:
    collection, index = object_ids.T
    return {"collectionID": collection, "index": index}


@dataclass
class Content:
    """Rows by part; "" holds the objects. What is left out is zero, empty or a null link."""

    collection: Collection
    parts: dict[str, Rows]

    @classmethod
    def of(
        cls, collection: Collection, events: int, event: Array, **columns: ArrayLike
    ) -> "Content":
        """Objects, or a subset's links, sorted by `event`."""
        part = schema.SUBSET if collection.is_subset else ""
        return cls(collection, {part: Rows(offsets_from_owners(event, events), columns)})

    def add_many(self, part: str, owner: Array, columns: Mapping[str, ArrayLike]) -> "Content":
        """Add a vector member or a one-to-many relation, sorted by the object that owns it."""
        objects = self.parts[""]
        starts = offsets_from_owners(owner, objects.offsets[-1])
        offsets = starts[objects.offsets]
        event_start = offsets[owners_of(objects.offsets)]
        begin, end = schema.span(part)
        objects.columns |= {begin: starts[:-1] - event_start, end: starts[1:] - event_start}
        self.parts[part] = Rows(offsets, dict(columns))
        return self

    def add_one(self, part: str, object_ids: Array) -> "Content":
        self.parts[part] = Rows(self.parts[""].offsets, link_columns(object_ids))
        return self

    def rows(self, part: str) -> Rows:
        if part in self.parts:
            return self.parts[part]
        offsets = self.parts[""].offsets
        if part in schema.DATATYPES[self.collection.type].to_one:
            return Rows(offsets, {"index": schema.NULL_INDEX})
        return Rows(np.zeros_like(offsets), {"": np.empty(0)})

    def branches(self) -> Iterator[Filling]:
        name, stamp = self.collection.name, self.collection.schema
        layout: dict[str, str | Struct] = {schema.SUBSET: schema.OBJECT_ID}
        if not self.collection.is_subset:
            layout = schema.parts_of(self.collection.type)
        for part, item in layout.items():
            stamped = schema.stamped(item, stamp) if isinstance(item, Struct) else item
            yield branch_name(name, part), stamped, self.rows(part)


def _type_of(member: str) -> type:
    return int if member.endswith(("_begin", "_end", "type", *schema.LINK)) else float


def memory_chunk(events: int, contents: Iterable[Content]) -> Chunk:
    by_name = {content.collection.name: content for content in contents}

    def read(collection: str, part: str, members: Sequence[str]) -> Rows:
        rows = by_name[collection].rows(part)
        size = rows.offsets[-1]
        columns = {member: rows.columns.get(member, 0) for member in members}
        for member, values in columns.items():
            if not isinstance(values, np.ndarray):
                shape = (size, schema.TRACK_COVARIANCES) if member == "covMatrix.values" else size
                columns[member] = np.full(shape, values, _type_of(member))
        return Rows(rows.offsets, columns)

    return Chunk(events, Catalog(content.collection for content in by_name.values()), read)
