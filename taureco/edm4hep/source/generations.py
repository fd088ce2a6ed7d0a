"""How older podio and EDM4hep versions name things, so that all files answer to today's names."""

import re
from collections.abc import Sequence

import numpy as np

from taureco.core.ragged import Array, Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import branch_name
from taureco.edm4hep.source.stores import Store
from taureco.errors import InputError

_OLD_NAMES = {
    "PDG": "type",
    "covMatrix.values": "covMatrix",
    "positionError.values": "positionError",
    "from": "rec",
    "to": "sim",
    "subdetectorHitNumbers": "subDetectorHitNumbers",
    "subdetectorHitNumbers_begin": "subDetectorHitNumbers_begin",
    "subdetectorHitNumbers_end": "subDetectorHitNumbers_end",
}
_NUMBERED_RELATIONS = {schema.SUBSET: 0, "from": 0, "to": 1}
OLD_TYPES = {"edm4hep::MCRecoParticleAssociationCollection": schema.TRUTH_LINK}
PRIMARY_VERTEX_BIT = 1 << 1


class _Members(dict[str, Array]):
    def __init__(self, branch: str, columns: dict[str, Array]) -> None:
        super().__init__(columns)
        self._branch = branch

    def __missing__(self, member: str) -> Array:
        raise InputError(f"lacks the branch {self._branch}.{member}; keep it when slimming")


class Columns:
    """A store's branches, addressed by collection, part and member as they are called today."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.is_numbered = any("#" in branch for branch in store.types)
        self.renumbering: dict[int, int] | None = None

    def branch(self, collection: str, part: str) -> str | None:
        """The stored branch, if there is one."""
        if part and self.is_numbered:
            candidates = [self._numbered(collection, part)]
        else:
            candidates = [branch_name(collection, p) for p in (part, _OLD_NAMES.get(part, part))]
        return next((name for name in candidates if name in self.store.types), None)

    def is_side_branch(self, branch: str) -> bool:
        if not self.is_numbered:
            return branch.startswith("_") and "_" in branch[1:]
        return "#" in branch or re.sub(r"_\d+$", "", branch) in self.store.types.keys() - {branch}

    def _numbered(self, collection: str, part: str) -> str:
        """Before podio 0.17, side branches are numbered in the order of their range members."""
        if part in _NUMBERED_RELATIONS:
            return f"{collection}#{_NUMBERED_RELATIONS[part]}"
        members = self.store.members(collection)
        parts = [m.removesuffix("_begin").lower() for m in members if m.endswith("_begin")]
        if part.lower() not in parts:
            return ""
        vectors = sum(f"{collection}_{number}" in self.store.types for number in range(len(parts)))
        place = parts.index(part.lower())
        return f"{collection}_{place}" if place < vectors else f"{collection}#{place - vectors}"

    def stored_members(self, collection: str, part: str, members: Sequence[str]) -> dict[str, str]:
        """The stored name of each of today's members that this generation has."""
        present = self.store.members(self._required(collection, part))
        stored = {m: m if m in present else _OLD_NAMES.get(m, m) for m in members}
        if "type" in members and "primary" in present:
            stored["type"] = "primary"
        return {member: name for member, name in stored.items() if name in present}

    def _required(self, collection: str, part: str) -> str:
        branch = self.branch(collection, part)
        if branch is None:
            raise InputError(
                f"lacks the branch {branch_name(collection, part)}; keep it when slimming"
            )
        return branch

    def read(
        self, collection: str, part: str, members: Sequence[str], start: int, stop: int
    ) -> Rows:
        """Members that this generation lacks are left out."""
        branch, found = (
            self._required(collection, part),
            self.stored_members(collection, part, members),
        )
        rows = self.store.read(branch, list(found.values()), start, stop)
        columns = {member: rows[name] for member, name in found.items()}
        if found.get("type") == "primary":
            columns["type"] = np.where(columns["type"], PRIMARY_VERTEX_BIT, 0)
        if part == "trackStates" and "covMatrix.values" in columns:
            covariance = columns["covMatrix.values"]
            if covariance.shape[1] < 21:  # from before tracks had a time
                columns["covMatrix.values"] = np.pad(covariance, ((0, 0), (0, 6)))
        if "collectionID" in columns and self.renumbering is not None:
            columns["collectionID"] = self._renumbered(columns["collectionID"])
        return Rows(rows.offsets, _Members(branch, columns))

    def _renumbered(self, ids: Array) -> Array:
        old, places = np.unique(ids, return_inverse=True)
        new = [(self.renumbering or {}).get(number, 0) for number in old.tolist()]
        return np.array(new, np.uint32)[places]
