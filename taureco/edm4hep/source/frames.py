"""The frames of one category, such as `events` or `runs`, as a file of any generation has them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from taureco.core.ragged import Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Catalog, Chunk, Collection
from taureco.edm4hep.metadata import PARAMETER_BRANCHES, Parameters, read_parameters
from taureco.edm4hep.source.catalog_from_branches import infer_catalog
from taureco.edm4hep.source.generations import Columns
from taureco.edm4hep.source.old_parameters import read_old_parameters
from taureco.edm4hep.source.stores import FileStore, TreeStore
from taureco.rootio.stored import StoredBranch

OLD_PARAMETERS = "PARAMETERS"


def holds_frames(store: FileStore) -> bool:
    return not store.types.keys().isdisjoint([OLD_PARAMETERS, *PARAMETER_BRANCHES])


class Frames:
    """`listed` is what the file's metadata says of the collections, and `id_table` of their IDs."""

    def __init__(
        self,
        store: FileStore,
        is_current: bool,
        listed: Catalog | None,
        id_table: dict[int, str] | None,
    ) -> None:
        self.store, self.size, self.is_current = store, store.size, is_current
        self.columns = Columns(store)
        self.old_parameters: StoredBranch | None = None
        if isinstance(store, TreeStore):
            self.old_parameters = store.branches.get(OLD_PARAMETERS)
        if is_current and listed is not None:
            # Slimming with ROOT drops branches but leaves them in the metadata.
            self.catalog = Catalog(
                c
                for c in listed.values()
                if self.columns.branch(c.name, schema.SUBSET if c.is_subset else "")
            )
        else:
            self.catalog = infer_catalog(self.columns, id_table)
        if not is_current:
            self.catalog = Catalog(
                replace(c, schema=Collection.new(c.name, c.type).schema)
                for c in self.catalog.values()
            )

    @cached_property
    def branches(self) -> dict[str | None, list[str]]:
        """The top-level branches by the collection that they belong to, if any."""
        found = defaultdict(list)
        for branch in self.store.types:
            name = branch
            if self.columns.is_numbered and self.columns.is_side_branch(branch):
                name = branch.rpartition("#" if "#" in branch else "_")[0]
            found[self.catalog.owner(name)].append(branch)
        return found

    def chunk(self, start: int, stop: int) -> Chunk:
        def read(collection: str, part: str, members: Sequence[str]) -> Rows:
            return self.columns.read(collection, part, members, start, stop)

        return Chunk(stop - start, self.catalog, read)

    def parameters(self, start: int, stop: int) -> list[Parameters]:
        if self.old_parameters is not None:
            return read_old_parameters(self.old_parameters, start, stop)
        return read_parameters(self.store, start, stop)
