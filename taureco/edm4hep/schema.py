"""The EDM4hep types that taureco writes, as EDM4hep 0.99 (schema 2) lays them out.

ReconstructedParticle and ParticleID are the same in every later schema.
"""

from dataclasses import dataclass, field, replace
from functools import cache

from taureco.rootio.classes import FIXED_WIDTH, Member, Struct

PORTABLE_SCHEMA = 2
NULL_INDEX = -2
TRACK_COVARIANCES = 21  # the lower triangle for five helix parameters and the time

PARTICLE = "edm4hep::ReconstructedParticleCollection"
PARTICLE_ID = "edm4hep::ParticleIDCollection"
TRACK = "edm4hep::TrackCollection"
CLUSTER = "edm4hep::ClusterCollection"
VERTEX = "edm4hep::VertexCollection"
MC_PARTICLE = "edm4hep::MCParticleCollection"
EVENT_HEADER = "edm4hep::EventHeaderCollection"
TRACKER_HIT = "edm4hep::TrackerHit3DCollection"
CALORIMETER_HIT = "edm4hep::CalorimeterHitCollection"
RAW_TIME_SERIES = "edm4hep::RawTimeSeriesCollection"
ENERGY_LOSS = "edm4hep::RecDqdxCollection"
GENERIC_LINK = "podio::LinkCollection"


def link_type(source: str, target: str) -> str:
    return f"{GENERIC_LINK}<edm4hep::{source},edm4hep::{target}>"


def user_data_type(number: str) -> str:
    return f"podio::UserDataCollection<{number}>"


TRUTH_LINK = link_type("ReconstructedParticle", "MCParticle")
VERTEX_LINK = link_type("Vertex", "ReconstructedParticle")
# Schema 2 has a class for each kind of link. Later schemas read those, but not the other way round.
NAMED_LINKS = {
    generic: f"edm4hep::{name}LinkCollection"
    for generic, name in {
        TRUTH_LINK: "RecoMCParticle",
        VERTEX_LINK: "VertexRecoParticle",
        link_type("Track", "MCParticle"): "TrackMCParticle",
        link_type("Cluster", "MCParticle"): "ClusterMCParticle",
        link_type("CalorimeterHit", "MCParticle"): "CaloHitMCParticle",
        link_type("CalorimeterHit", "SimCalorimeterHit"): "CaloHitSimCaloHit",
        link_type("TrackerHit", "SimTrackerHit"): "TrackerHitSimTrackerHit",
    }.items()
}
# The collection for plain numbers of each of ROOT's types.
USER_DATA = {
    "float": user_data_type("float"),
    "double": user_data_type("double"),
    **{name: user_data_type(fixed) for fixed, name in FIXED_WIDTH.items()},
    "Long64_t": user_data_type("int64_t"),
    "ULong64_t": user_data_type("uint64_t"),
}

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


def data_class(collection_type: str) -> str:
    """The class that a collection's objects are stored as."""
    if collection_type.startswith(GENERIC_LINK):
        return "podio::LinkData"
    return collection_type.removesuffix("Collection") + "Data"


def _covariance(size: int) -> Struct:
    values = Member("values", "float", size * (size + 1) // 2)
    return Struct(f"edm4hep::CovMatrix{size}f", (values,))


OBJECT_ID = struct("podio::ObjectID", ("int", "index"), ("unsigned int", "collectionID"))
_FLOAT3 = struct("edm4hep::Vector3f", ("float", "x y z"))
_FLOAT2 = struct("edm4hep::Vector2f", ("float", "a b"))
_DOUBLE3 = struct("edm4hep::Vector3d", ("double", "x y z"))
_TRACK_STATE = struct(
    "edm4hep::TrackState",
    ("int", "location"),
    ("float", "D0 phi omega Z0 tanLambda time"),
    (_FLOAT3, "referencePoint"),
    (_covariance(6), "covMatrix"),
)
QUANTITY = struct("edm4hep::Quantity", ("short", "type"), ("float", "value error"))
_CELL = ("unsigned long", "cellID")
_TRACKER_HIT = (_CELL, ("int", "type quality"), ("float", "time eDep eDepError"))
_HIT_POSITION = ((_DOUBLE3, "position"), (_covariance(3), "covMatrix"))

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
    ENERGY_LOSS: _datatype("edm4hep::RecDqdxData", (QUANTITY, "dQdx"), to_one=("track",)),
    TRACKER_HIT: _datatype("edm4hep::TrackerHit3DData", *_TRACKER_HIT, *_HIT_POSITION),
    "edm4hep::TrackerHitPlaneCollection": _datatype(
        "edm4hep::TrackerHitPlaneData",
        *_TRACKER_HIT,
        (_FLOAT2, "u v"),
        ("float", "du dv"),
        *_HIT_POSITION,
    ),
    CALORIMETER_HIT: _datatype(
        "edm4hep::CalorimeterHitData",
        _CELL,
        ("float", "energy energyError time"),
        (_FLOAT3, "position"),
        ("int", "type"),
    ),
    "edm4hep::RawCalorimeterHitCollection": _datatype(
        "edm4hep::RawCalorimeterHitData", _CELL, ("int", "amplitude timeStamp")
    ),
    RAW_TIME_SERIES: _datatype(
        "edm4hep::RawTimeSeriesData",
        _CELL,
        ("int", "quality"),
        ("float", "time charge interval"),
        vectors={"adcCounts": "int"},
    ),
    "edm4hep::TimeSeriesCollection": _datatype(
        "edm4hep::TimeSeriesData", _CELL, ("float", "time interval"), vectors={"amplitude": "float"}
    ),
    "edm4hep::SimTrackerHitCollection": _datatype(
        "edm4hep::SimTrackerHitData",
        _CELL,
        ("float", "eDep time pathLength"),
        ("int", "quality"),
        (_DOUBLE3, "position"),
        (_FLOAT3, "momentum"),
        to_one=("particle",),
    ),
    "edm4hep::SimCalorimeterHitCollection": _datatype(
        "edm4hep::SimCalorimeterHitData",
        _CELL,
        ("float", "energy"),
        (_FLOAT3, "position"),
        to_many=("contributions",),
    ),
    "edm4hep::CaloHitContributionCollection": _datatype(
        "edm4hep::CaloHitContributionData",
        ("int", "PDG"),
        ("float", "energy time"),
        (_FLOAT3, "stepPosition"),
        to_one=("particle",),
    ),
    **{
        link: _datatype(data_class(link), ("float", "weight"), to_one=("from", "to"))
        for link in (*NAMED_LINKS, *NAMED_LINKS.values())
    },
}


@cache
def parts_of(collection_type: str) -> dict[str, str | Struct]:
    """What each branch of a collection that owns its objects is a vector of."""
    if collection_type in DATATYPES:
        return DATATYPES[collection_type].parts()
    return {"": next(item for item, name in USER_DATA.items() if name == collection_type)}


@cache
def stamped(described: Struct, schema: int) -> Struct:
    """The class with the version that EDM4hep gives its classes in that schema."""
    members = tuple(
        replace(m, type=stamped(m.type, schema)) if isinstance(m.type, Struct) else m
        for m in described.members
    )
    return Struct(described.name, members, schema if described.name.startswith("edm4hep") else 1)
