"""Which collections a source of events has, and how podio names and numbers them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import mmh3

from taureco.core.ragged import Rows
from taureco.edm4hep.schema import NAMED_LINKS, PORTABLE_SCHEMA, SUBSET


def collection_id(name: str) -> int:
    return mmh3.hash(name, signed=False)


def branch_name(collection: str, part: str = "") -> str:
    """The branch with a collection's objects, or with one of their relations or vectors."""
    if part == SUBSET:
        return f"{collection}_{SUBSET}"
    return f"_{collection}_{part}" if part else collection


@dataclass(frozen=True)
class Collection:
    name: str
    id: int
    type: str
    is_subset: bool = False
    schema: int = PORTABLE_SCHEMA

    @classmethod
    def new(cls, name: str, type: str, is_subset: bool = False, schema: int = 0) -> "Collection":
        is_podio_type = type.startswith("podio::")
        schema = 1 if is_podio_type else schema or PORTABLE_SCHEMA
        return cls(name, collection_id(name), type, is_subset, schema)

    def in_schema(self, schema: int) -> "Collection":
        """With the kind of link that EDM4hep has in that schema."""
        if schema > PORTABLE_SCHEMA or self.type not in NAMED_LINKS:
            return self
        return replace(self, type=NAMED_LINKS[self.type], schema=PORTABLE_SCHEMA)


class Catalog(dict[str, Collection]):
    """Collections by name."""

    def __init__(self, collections: Iterable[Collection] = ()) -> None:
        super().__init__((collection.name, collection) for collection in collections)
        self.by_id = {collection.id: collection for collection in self.values()}

    def names(self, type: str, subsets: bool = False) -> list[str]:
        return [c.name for c in self.values() if c.type == type and (subsets or not c.is_subset)]

    def owner(self, branch: str) -> str | None:
        """The collection that a top-level branch belongs to."""
        if branch in self:
            return branch
        if branch.removesuffix(f"_{SUBSET}") in self:
            return branch.removesuffix(f"_{SUBSET}")
        # Both names may hold underscores: the longest collection name that fits wins.
        name = branch[1:] if branch.startswith("_") else ""
        while name:
            name = name.rpartition("_")[0]
            if name in self:
                return name
        return None


@dataclass
class Chunk:
    """Consecutive events from any source, as podio's columns under today's names.

    `read(collection, part, members)` gives those members of the collection's objects (no part)
    or of a side branch. A vector of numbers has the one member "".
    """

    size: int
    catalog: Catalog
    read: Callable[[str, str, Sequence[str]], Rows]
