"""How older podio and EDM4hep versions name things, so that all files answer to today's names."""

from collections.abc import Callable, Sequence

import numpy as np

from taureco.core.ragged import Array, Rows
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import branch_name
from taureco.edm4hep.source.stores import Store
from taureco.errors import InputError
from taureco.rootio.classes import item_of

PRIMARY_VERTEX_BIT = 1 << 1
OLD_TYPES = {
    f"edm4hep::{old}Collection": today
    for old, today in {
        "TrackerHit": schema.TRACKER_HIT,
        "TPCHit": schema.RAW_TIME_SERIES,
        "MCRecoParticleAssociation": schema.TRUTH_LINK,
        "RecoParticleVertexAssociation": schema.VERTEX_LINK,
        "MCRecoTrackParticleAssociation": schema.link_type("Track", "MCParticle"),
        "MCRecoClusterParticleAssociation": schema.link_type("Cluster", "MCParticle"),
        "MCRecoCaloParticleAssociation": schema.link_type("CalorimeterHit", "MCParticle"),
        "MCRecoCaloAssociation": schema.link_type("CalorimeterHit", "SimCalorimeterHit"),
        "MCRecoTrackerAssociation": schema.link_type("TrackerHit", "SimTrackerHit"),
        "MCRecoTrackerHitPlaneAssociation": schema.link_type("TrackerHit", "SimTrackerHit"),
    }.items()
}
_OLD_VECTOR_NAMES = {"subdetectorHitNumbers": "subDetectorHitNumbers", "adcCounts": "rawDataWords"}
_OLD_MEMBER_NAMES = {
    "PDG": "type",
    "type": "primary",
    "eDep": "EDep",
    "covMatrix.values": "covMatrix",
    "positionError.values": "positionError",
    **{
        today: old
        for names in _OLD_VECTOR_NAMES.items()
        for today, old in zip(*map(schema.span, names))
    },
}
_OLD_PART_NAMES = {"from": "rec", "to": "sim", "particle": "MCParticle", **_OLD_VECTOR_NAMES}
_VERTEX_ASSOCIATION = "RecoParticleVertexAssociation"
_OLD_VERTEX_LINK_ENDS = {"from": "vertex", "to": "rec"}

# Before podio 0.17, a class's relations are Name#0, Name#1 and so on, in this order.
_NUMBERED_RELATIONS = {
    "ReconstructedParticle": "clusters tracks particles particleIDs startVertex particleIDUsed",
    "Cluster": "clusters hits particleIDs",
    "Track": "trackerHits tracks",
    "Vertex": "associatedParticle",
    "MCParticle": "parents daughters",
    "SimTrackerHit": "particle",
    "SimCalorimeterHit": "contributions",
    "CaloHitContribution": "particle",
    "RecDqdx": "track",
    _VERTEX_ASSOCIATION: "to from",
}
# And its vector members are Name_0, Name_1 and so on, as far as its version has them.
_NUMBERED_VECTORS = {
    "Cluster": "shapeParameters hitContributions subdetectorEnergies",
    "Track": "subdetectorHitNumbers trackStates dxQuantities",
    "Vertex": "parameters",
    "ParticleID": "parameters",
    "TrackerHit": "rawHits",
    "TrackerHitPlane": "rawHits",
    "TPCHit": "adcCounts",
    "RawTimeSeries": "adcCounts",
    "TimeSeries": "amplitude",
    "RecDqdx": "hitData",
}


def has_old_layout(store: Store) -> bool:
    """Whether it is from before podio 1.0 or EDM4hep 0.99, which today's podio cannot read."""
    return any(
        "#" in branch
        or branch == "PARAMETERS"
        or ("edm4hep::" in type_name and "AssociationData" in type_name)
        or (
            "edm4hep::ReconstructedParticleData" in type_name
            and (
                "type" in store.members(branch) or branch_name(branch, "startVertex") in store.types
            )
        )
        for branch, type_name in store.types.items()
    )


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
        self.renumber: Callable[[int], int] | None = None  # a stored collection ID to today's

    def branch(self, collection: str, part: str) -> str | None:
        """The stored branch, if there is one."""
        if part == schema.SUBSET and self.is_numbered:
            candidates = [f"{collection}#0"]
        elif part and self.is_numbered:
            candidates = [self.numbered_parts(collection).get(part, "")]
        else:
            is_vertex_link = self._class(collection) == _VERTEX_ASSOCIATION
            old = (_OLD_VERTEX_LINK_ENDS if is_vertex_link else _OLD_PART_NAMES).get(part, part)
            candidates = [branch_name(collection, part), branch_name(collection, old)]
        return next((name for name in candidates if name in self.store.types), None)

    def is_side_branch(self, branch: str) -> bool:
        if not self.is_numbered:
            return branch.startswith("_") and "_" in branch[1:]
        if self.store.types[branch].endswith("Data>"):  # such as Jet_2 beside Jet
            return False
        return "#" in branch or branch in self.numbered_parts(branch.rpartition("_")[0]).values()

    def _class(self, collection: str) -> str:
        item = item_of(self.store.types.get(collection, ""))
        return item.removeprefix("edm4hep::").removesuffix("Data")

    def numbered_parts(self, collection: str) -> dict[str, str]:
        """The branch of each relation and vector member, be it in the file or not."""
        class_name = self._class(collection)
        relations = _NUMBERED_RELATIONS.get(class_name, "from to").split()
        vectors = _NUMBERED_VECTORS.get(class_name, "").split()
        if "hitContributions" in vectors and not (
            f"{collection}_2" in self.store.types
            or "hitContributions_begin" in self.store.members(collection)
        ):
            vectors.remove("hitContributions")
        return {
            **{part: f"{collection}#{number}" for number, part in enumerate(relations)},
            **{part: f"{collection}_{number}" for number, part in enumerate(vectors)},
        }

    def stored_members(self, collection: str, part: str, members: Sequence[str]) -> dict[str, str]:
        """The stored name of each of today's members that this generation has."""
        present = self.store.members(self._required(collection, part))
        stored = {m: m if m in present else _OLD_MEMBER_NAMES.get(m, m) for m in members}
        if stored.get("PDG") == "type" and self._class(collection) != "ReconstructedParticle":
            del stored["PDG"]  # a ParticleID has both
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
        branch = self._required(collection, part)
        found = self.stored_members(collection, part, members)
        rows = self.store.read(branch, list(found.values()), start, stop)
        columns = {member: rows[name] for member, name in found.items()}
        if found.get("type") == "primary":
            columns["type"] = np.where(columns["type"], PRIMARY_VERTEX_BIT, 0)
        if part == "trackStates" and "covMatrix.values" in columns:
            covariance = columns["covMatrix.values"]
            if missing := schema.TRACK_COVARIANCES - covariance.shape[1]:  # those of the time
                columns["covMatrix.values"] = np.pad(covariance, ((0, 0), (0, missing)))
        if "collectionID" in columns and self.renumber is not None:
            columns["collectionID"] = _mapped(columns["collectionID"], self.renumber)
        return Rows(rows.offsets, _Members(branch, columns))


def _mapped(ids: Array, renumber: Callable[[int], int]) -> Array:
    """IDs come in long runs, so only the first of each run is looked at."""
    is_first = np.ones(len(ids), bool)
    is_first[1:] = ids[1:] != ids[:-1]
    starts = np.flatnonzero(is_first)
    old, places = np.unique(ids[starts].astype(np.uint32), return_inverse=True)
    new = np.array([renumber(number) for number in old.tolist()], np.uint32)
    return new[places].repeat(np.diff(starts, append=len(ids)))
