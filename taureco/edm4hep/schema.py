"""The EDM4hep types that taureco writes, as EDM4hep 0.99 (schema 2) lays them out.

ReconstructedParticle and ParticleID are the same in every later schema.
"""

from dataclasses import dataclass, field, replace
from functools import cache

from taureco.rootio.classes import Member, Struct

PORTABLE_SCHEMA = 2
NULL_INDEX = -2

PARTICLE = "edm4hep::ReconstructedParticleCollection"
PARTICLE_ID = "edm4hep::ParticleIDCollection"
TRACK = "edm4hep::TrackCollection"
CLUSTER = "edm4hep::ClusterCollection"
VERTEX = "edm4hep::VertexCollection"
MC_PARTICLE = "edm4hep::MCParticleCollection"
EVENT_HEADER = "edm4hep::EventHeaderCollection"
TRUTH_LINK = "podio::LinkCollection<edm4hep::ReconstructedParticle,edm4hep::MCParticle>"

SUBSET = "objIdx"
LINK = ("index", "collectionID")


def xyz(name: str) -> tuple[str, str, str]:
    return f"{name}.x", f"{name}.y", f"{name}.z"


def span(part: str) -> tuple[str, str]:
    """The two members that give an object's range in a side branch."""
    return f"{part}_begin", f"{part}_end"


def struct(name: str, *groups: tuple[str | Struct, str], version: int = 1) -> Struct:
    """A class from groups of a type and the names of its members."""
    members = [Member(member, kind) for kind, names in groups for member in names.split()]
    return Struct(name, tuple(members), version)


@dataclass(frozen=True)
class Datatype:
    data: Struct
    vectors: dict[str, str | Struct] = field(default_factory=dict)
    to_many: tuple[str, ...] = ()
    to_one: tuple[str, ...] = ()

    def parts(self) -> dict[str, str | Struct]:
        """What each of a collection's branches is a vector of."""
        relations = dict.fromkeys((*self.to_many, *self.to_one), OBJECT_ID)
        return {"": self.data, **relations, **self.vectors}


def _datatype(
    name: str,
    *groups: tuple[str | Struct, str],
    vectors: dict[str, str | Struct] | None = None,
    to_many: tuple[str, ...] = (),
    to_one: tuple[str, ...] = (),
) -> Datatype:
    spans = " ".join(member for part in (*(vectors or ()), *to_many) for member in span(part))
    return Datatype(struct(name, *groups, ("unsigned int", spans)), vectors or {}, to_many, to_one)


def _covariance(size: int) -> Struct:
    values = Member("values", "float", size * (size + 1) // 2)
    return Struct(f"edm4hep::CovMatrix{size}f", (values,))


OBJECT_ID = struct("podio::ObjectID", ("int", "index"), ("unsigned int", "collectionID"))
_FLOAT3 = struct("edm4hep::Vector3f", ("float", "x y z"))
_DOUBLE3 = struct("edm4hep::Vector3d", ("double", "x y z"))
_TRACK_STATE = struct(
    "edm4hep::TrackState",
    ("int", "location"),
    ("float", "D0 phi omega Z0 tanLambda time"),
    (_FLOAT3, "referencePoint"),
    (_covariance(6), "covMatrix"),
)

DATATYPES = {
    PARTICLE: _datatype(
        "edm4hep::ReconstructedParticleData",
        ("int", "PDG"),
        ("float", "energy"),
        (_FLOAT3, "momentum referencePoint"),
        ("float", "charge mass goodnessOfPID"),
        (_covariance(4), "covMatrix"),
        to_many=("clusters", "tracks", "particles"),
        to_one=("decayVertex",),
    ),
    PARTICLE_ID: _datatype(
        "edm4hep::ParticleIDData",
        ("int", "type PDG algorithmType"),
        ("float", "likelihood"),
        vectors={"parameters": "float"},
        to_one=("particle",),
    ),
    TRACK: _datatype(
        "edm4hep::TrackData",
        ("int", "type"),
        ("float", "chi2"),
        ("int", "ndf Nholes"),
        vectors={
            "subdetectorHitNumbers": "int",
            "subdetectorHoleNumbers": "int",
            "trackStates": _TRACK_STATE,
        },
        to_many=("trackerHits", "tracks"),
    ),
    CLUSTER: _datatype(
        "edm4hep::ClusterData",
        ("int", "type"),
        ("float", "energy energyError"),
        (_FLOAT3, "position"),
        (_covariance(3), "positionError"),
        ("float", "iTheta phi"),
        (_FLOAT3, "directionError"),
        vectors={"shapeParameters": "float", "subdetectorEnergies": "float"},
        to_many=("clusters", "hits"),
    ),
    VERTEX: _datatype(
        "edm4hep::VertexData",
        ("unsigned int", "type"),
        ("float", "chi2"),
        ("int", "ndf"),
        (_FLOAT3, "position"),
        (_covariance(3), "covMatrix"),
        ("int", "algorithmType"),
        vectors={"parameters": "float"},
        to_many=("particles",),
    ),
    MC_PARTICLE: _datatype(
        "edm4hep::MCParticleData",
        ("int", "PDG generatorStatus simulatorStatus"),
        ("float", "charge time"),
        ("double", "mass"),
        (_DOUBLE3, "vertex endpoint momentum momentumAtEndpoint"),
        (_FLOAT3, "spin"),
        (struct("edm4hep::Vector2i", ("int", "a b")), "colorFlow"),
        to_many=("parents", "daughters"),
    ),
    EVENT_HEADER: _datatype(
        "edm4hep::EventHeaderData",
        ("int", "eventNumber runNumber"),
        ("unsigned long", "timeStamp"),
        ("double", "weight"),
        vectors={"weights": "double"},
    ),
    TRUTH_LINK: _datatype("podio::LinkData", ("float", "weight"), to_one=("from", "to")),
}


@cache
def stamped(described: Struct, schema: int) -> Struct:
    """The class with the version that EDM4hep gives its classes in that schema."""
    members = tuple(
        replace(m, type=stamped(m.type, schema)) if isinstance(m.type, Struct) else m
        for m in described.members
    )
    return Struct(described.name, members, schema if described.name.startswith("edm4hep") else 1)
