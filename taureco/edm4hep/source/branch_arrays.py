"""EDM4hep's branches when they are in memory, as awkward arrays."""

from collections.abc import Callable, Sequence
from functools import partial

import awkward as ak

from taureco.core.ragged import Rows, offsets_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.source.catalog_from_branches import infer_catalog
from taureco.edm4hep.source.generations import Columns

# By branch and member, what fetches its values as a list for each event. Most are never called.
Branches = dict[str, dict[str, Callable[[], ak.Array]]]

# The member that gives a split branch's class away. The first that fits counts.
_SIGNATURES = {
    "goodnessOfPID": schema.PARTICLE,
    "trackStates_begin": schema.TRACK,
    "subdetectorEnergies_begin": schema.CLUSTER,
    "generatorStatus": schema.MC_PARTICLE,
    "chi2": schema.VERTEX,
}


class _ArrayStore:
    def __init__(self, size: int, branches: Branches) -> None:
        self.size, self._branches = size, branches
        self.types = {branch: _type_of(list(members)) for branch, members in branches.items()}

    def members(self, branch: str) -> list[str]:
        return list(self._branches[branch])

    def version(self, branch: str) -> int:
        return schema.PORTABLE_SCHEMA

    def read(self, branch: str, members: Sequence[str], start: int, stop: int) -> Rows:
        fetch = self._branches[branch]
        lists = [fetch[member]()[start:stop] for member in members or list(fetch)[:1]]
        columns = {member: ak.to_numpy(ak.flatten(found)) for member, found in zip(members, lists)}
        return Rows(offsets_of(ak.to_numpy(ak.num(lists[0]))), columns)


def _type_of(members: list[str]) -> str:
    names = [name for member, name in _SIGNATURES.items() if member in members]
    return f"vector<{schema.DATATYPES[names[0]].data.name}>" if names else ""


def uproot_branches(events: ak.Array) -> Branches:
    """Of the result of `tree.arrays()`, with or without a `filter_name` such as "*.*"."""
    branches: Branches = {}
    for field in events.fields:
        for path in [(field, inner) for inner in events[field].fields] or [(field,)]:
            branch, _, member = path[-1].partition("[")[0].partition(".")
            branches.setdefault(branch, {})[member] = partial(events.__getitem__, path)
    return branches


def branch_chunk(size: int, branches: Branches) -> Chunk:
    columns = Columns(_ArrayStore(size, branches))
    return Chunk(size, infer_catalog(columns, None), partial(columns.read, start=0, stop=size))
