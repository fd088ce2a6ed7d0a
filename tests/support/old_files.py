"""Three made-up events, written as each generation before EDM4hep 0.99 would have stored them."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from taureco.core.ragged import Rows
from taureco.edm4hep.catalog import Catalog, Collection, collection_id
from taureco.edm4hep.metadata import FileMetadata, write_metadata
from taureco.edm4hep.schema import struct
from taureco.rootio import branches
from taureco.rootio.binary import frame, i32
from taureco.rootio.classes import Member, Struct, members_of
from taureco.rootio.file import RootFile
from taureco.rootio.tree import Tree
from taureco.rootio.values import encode


class Generation(NamedTuple):
    is_numbered: bool  # Name#0, and small IDs
    has_frames: bool
    has_id_table: bool = True
    is_before_0_5: bool = False  # no track time or dN/dx, and no real subsets


GENERATIONS = {
    "spring2021": Generation(is_numbered=True, has_frames=False, is_before_0_5=True),
    "before frames": Generation(is_numbered=True, has_frames=False),
    "winter2023": Generation(is_numbered=True, has_frames=True),
    "winter2023 slimmed": Generation(is_numbered=True, has_frames=True, has_id_table=False),
    "podio 0.99": Generation(is_numbered=False, has_frames=True),
}
OBJECT_ID = struct("podio::ObjectID", ("int", "index collectionID"))
FLOAT3 = struct("edm4hep::Vector3f", ("float", "x y z"))
DOUBLE3 = struct("edm4hep::Vector3d", ("double", "x y z"))
ID_TABLE = struct(
    "podio::CollectionIDTable", ("vector<int>", "m_collectionIDs"), ("vector<string>", "m_names")
)
KINDS = {"int": int, "float": float, "string": str}
JET_TAGS = [1.0, 0.0]
CELL = 2**63 + 5
ENCODING = "system:5,layer:7"


class OldType(NamedTuple):
    data: Struct
    vectors: dict
    to_many: list
    to_one: list


def old_type(name, *groups, covariance=None, vectors=None, to_many="", to_one=""):
    members = list(struct(name, *groups).members)
    if covariance:
        members.append(Member(covariance[0], "float", covariance[1]))
    for part in (*(vectors or ()), *to_many.split()):
        members += [Member(f"{part}_{end}", "unsigned int") for end in ("begin", "end")]
    data = Struct(f"edm4hep::{name}Data", tuple(members))
    return OldType(data, vectors or {}, to_many.split(), to_one.split())


def old_types(generation):
    is_oldest = generation.is_before_0_5
    helix = "D0 phi omega Z0 tanLambda" + " time" * (not is_oldest)
    state = struct("", ("int", "location"), ("float", helix), (FLOAT3, "referencePoint")).members
    covariance = Member("covMatrix", "float", 15 if is_oldest else 21)
    quantity = struct("edm4hep::Quantity", ("short", "type"), ("float", "value error"))
    hit_numbers = "subDetectorHitNumbers" if generation.is_numbered else "subdetectorHitNumbers"
    cell = ("ULong64_t" if is_oldest else "unsigned long", "cellID")
    return {
        "particle": old_type(
            "ReconstructedParticle",
            ("int", "type"),
            ("float", "energy"),
            (FLOAT3, "momentum referencePoint"),
            ("float", "charge mass goodnessOfPID"),
            covariance=("covMatrix", 10),
            to_many="clusters tracks particles particleIDs",
            to_one="startVertex particleIDUsed",
        ),
        "reference": old_type("RecoParticleRef", to_one="particle"),
        "id": old_type(
            "ParticleID",
            ("int", "type PDG algorithmType"),
            ("float", "likelihood"),
            vectors={"parameters": "float"},
        ),
        "track": old_type(
            "Track",
            ("int", "type ndf"),
            ("float", "chi2 dEdx dEdxError radiusOfInnermostHit"),
            vectors={
                hit_numbers: "int",
                "trackStates": Struct("edm4hep::TrackState", (*state, covariance)),
                **({} if is_oldest else {"dxQuantities": quantity}),
            },
            to_many="trackerHits tracks",
        ),
        "cluster": old_type(
            "Cluster",
            ("float", "energy"),
            covariance=("positionError", 6),
            vectors={
                "shapeParameters": "float",
                **({"hitContributions": "float"} if is_oldest else {}),
                "subdetectorEnergies": "float",
            },
            to_many="clusters hits particleIDs",
        ),
        "tracker hit": old_type(
            "TrackerHit",
            cell,
            ("float", "time eDep"),
            (DOUBLE3, "position"),
            covariance=("covMatrix", 6),
            vectors={"rawHits": struct("edm4hep::ObjectID", ("int", "index collectionID"))},
        ),
        "calorimeter hit": old_type("CalorimeterHit", cell, ("float", "energy time")),
        "simulated hit": old_type("SimTrackerHit", cell, ("float", "EDep"), to_one="MCParticle"),
        "vertex": old_type(
            "Vertex",
            ("int", "primary"),
            ("float", "probability"),
            (FLOAT3, "position"),
            covariance=("covMatrix", 6),
            vectors={"parameters": "float"},
            to_one="associatedParticle",
        ),
        "generated": old_type(
            "MCParticle",
            ("int", "PDG generatorStatus"),
            ("float", "charge time"),
            ("double", "mass"),
            (DOUBLE3, "vertex endpoint"),
            (FLOAT3, "momentum"),
            to_many="parents daughters",
        ),
        "truth": old_type("MCRecoParticleAssociation", ("float", "weight"), to_one="rec sim"),
        "at vertex": old_type(
            "RecoParticleVertexAssociation", ("float", "weight"), to_one="rec vertex"
        ),
    }


def moving(px, py, mass, charge=0, **more):
    energy = float(np.sqrt(px**2 + py**2 + mass**2))
    return {
        "momentum.x": px,
        "momentum.y": py,
        "mass": mass,
        "charge": charge,
        "energy": energy,
    } | more


def track(omega, dndx, hits, **more):
    variances = [1e-4 * (at + 1) for at in range(21)]
    state = {"location": 1, "D0": 0.25, "omega": omega, "covMatrix": variances}
    measured = [{"type": kind, "value": value} for kind, value in enumerate(dndx)]
    tracker_hits = [("TrackerHits", index) for index in hits]
    return {"trackStates": [state], "dxQuantities": measured, "trackerHits": tracker_hits, **more}


def collections():
    """By name: the type, and each event's objects. The second event is empty."""
    particles = [("ReconstructedParticles", index) for index in range(4)]
    ids, generated = ([(name, i) for i in range(4)] for name in ("ParticleIDs", "Particle"))
    tracks = [("EFlowTrack", index) for index in range(2)]
    pion = moving(20, 0, 0.14, 1, tracks=tracks[:1], particleIDs=ids[1:3], particleIDUsed=ids[2])
    events = {
        "ReconstructedParticles": (
            "particle",
            [
                pion | {"startVertex": ("Vertices", 1)},
                moving(8, 0.5, 0, type=22, clusters=[("EFlowPhoton", 1)]),
                moving(-5, 0, 0.5, type=130),
            ],
            [
                moving(30, 0, 0.106, -1, type=13, tracks=tracks[1:]),
                moving(-25, 0, 0.0005, 1, type=-11, tracks=tracks[:1], particleIDs=ids[:1]),
            ],
        ),
        "Jet": (
            "particle",
            [moving(28, 0.5, 1, particles=particles[:2], particleIDs=[ids[0], ids[2]])],
            [],
        ),
        "ParticleIDs": (
            "id",
            [
                {"parameters": JET_TAGS},
                {"type": 1, "PDG": 211, "likelihood": 0.75},
                {"type": 2, "parameters": [7.0]},
                {"type": 3},
            ],
            [{"type": 4, "PDG": -11}],
        ),
        "EFlowTrack": (
            "track",
            [track(3e-5, [1200.0, 3.0], [0, 1], radiusOfInnermostHit=12.0)],
            [track(2.4e-5, [], []), track(-2e-5, [900.0], [0], dEdx=0.5, dEdxError=0.125)],
        ),
        "EFlowPhoton": (
            "cluster",
            [
                {"energy": 1.0},
                {
                    "energy": 8.0,
                    "hits": [("CalorimeterHits", 0)],
                    "hitContributions": [0.5],
                    "subdetectorEnergies": [6.0, 2.0],
                },
            ],
            [],
        ),
        "TrackerHits": (
            "tracker hit",
            [{"cellID": CELL, "position.x": 12.0}, {"position.x": 2000.0, "time": 7.0}],
            [{"position.x": -13.0, "covMatrix": [1.0, 2, 3, 4, 5, 6]}],
        ),
        "CalorimeterHits": ("calorimeter hit", [{"cellID": 9, "time": 8.0}], []),
        "SimHits": ("simulated hit", [{"EDep": 0.25, "MCParticle": generated[1]}], []),
        "Vertices": (
            "vertex",
            [
                {"probability": 0.25, "position.x": 3.0, "associatedParticle": ("Jet", 0)},
                {"primary": 1, "probability": 0.5, "covMatrix": [1e-4, 0, 1e-4, 0, 0, 1e-4]},
            ],
            [{"primary": 1, "covMatrix": [1e-4, 0, 1e-4, 0, 0, 1e-4]}],
        ),
        "Particle": (
            "generated",
            [
                moving(40, 0, 1.777, 1, PDG=-15, generatorStatus=2, daughters=generated[1:3]),
                moving(28, 0.5, 0.14, 1, PDG=211, generatorStatus=1, parents=generated[:1]),
                moving(12, -0.5, 0, PDG=-16, generatorStatus=1, parents=generated[:1]),
            ],
            [moving(30, 0, 0.106, -1, PDG=13, generatorStatus=1)],
        ),
        "MCRecoAssociations": (
            "truth",
            [{"weight": 0.5, "rec": particles[0], "sim": generated[1]}],
            [{"weight": 1.0, "rec": particles[0], "sim": generated[0]}],
        ),
        "AtVertex": ("at vertex", [{"rec": particles[1], "vertex": ("Vertices", 0)}], []),
        "Muon": ("subset", [], [particles[0]]),
        "magFieldBz": ("float", [2.0], [2.0]),
    }
    return {name: (kind, [first, [], last]) for name, (kind, first, last) in events.items()}


def fill(tree, name, item, events):
    items = [value for event in events for value in event]
    columns = {"": np.array(items)}
    for leaf in item.flattened if items and isinstance(item, Struct) else ():
        length = leaf.member.length
        values = [value.get(leaf.path, [0] * length if length else 0) for value in items]
        columns[leaf.path] = [value[:length] for value in values] if length else values
    tree.fill(name, item, Rows(np.array([0, *accumulate(map(len, events))]), columns))


def stored_branches(name, kind, events, generation, ids):
    """The name of each, what it is a vector of, and its entries."""

    def links(targets):
        return [
            {"index": t[1], "collectionID": ids[t[0]]} if t else {"index": -2, "collectionID": -2}
            for t in targets
        ]

    if kind == "float":
        yield name, kind, events
        return
    if kind == "subset" and not generation.is_before_0_5:
        branch = f"{name}#0" if generation.is_numbered else f"{name}_objIdx"
        yield branch, OBJECT_ID, list(map(links, events))
        return
    if kind == "subset":
        kind, events = "reference", [[{"particle": t} for t in event] for event in events]
    stored = old_types(generation)[kind]
    objects, sides = [[dict(value) for value in event] for event in events], {}
    for part in (*stored.vectors, *stored.to_many):
        sides[part] = [[] for _ in events]
        for event, side in zip(objects, sides[part]):
            for value in event:
                value[f"{part}_begin"] = len(side)
                side += value.get(part, [])
                value[f"{part}_end"] = len(side)
    sides |= {part: [[v.get(part) for v in event] for event in events] for part in stored.to_one}
    yield name, stored.data, objects
    for number, (part, item) in enumerate(stored.vectors.items()):
        branch = f"{name}_{number}" if generation.is_numbered else f"_{name}_{part}"
        yield branch, item, sides[part]
    for number, part in enumerate((*stored.to_many, *stored.to_one)):
        branch = f"{name}#{number}" if generation.is_numbered else f"_{name}_{part}"
        yield branch, OBJECT_ID, list(map(links, sides[part]))


def add_entries(tree, branch, entries):
    starts = np.array([0, *accumulate(map(len, entries))])
    tree.add_basket(branch, tree.packed(branch, b"".join(entries), starts))


def of_kind(parameters, kind):
    return {key: values for key, values in parameters.items() if type(values[0]) is KINDS[kind]}


def fill_parameters(tree, name, frames):
    """A split `podio::GenericParameters`."""
    top = tree.branches[name] = branches.split_object(name, struct("podio::GenericParameters"))
    for kind in KINDS:
        maps = [of_kind(parameters, kind) for parameters in frames]
        pairs = branches.split_vector(f"_{kind}Map", struct("pair", ("string", "first second")))
        top.children.append(pairs)
        keys, values = pairs.children
        add_entries(tree, pairs, [i32(len(m)) for m in maps])
        add_entries(tree, keys, [frame(9, *(encode("string", key) for key in m)) for m in maps])
        lists = [frame(9, *(encode(f"vector<{kind}>", v) for v in m.values())) for m in maps]
        add_entries(tree, values, lists)


def fill_numbered_parameters(tree, name, by_number):
    """A split `map<int, podio::GenericParameters>`, whose inner maps are stored by member."""
    inner = struct("podio::GenericParameters", ("string", "_intMap _floatMap _stringMap"))
    pair = struct("pair", ("int", "first"), (inner, "second"))
    top = tree.branches[name] = branches.split_vector(name, pair)
    add_entries(tree, top, [i32(len(by_number))])
    add_entries(tree, top.children[0], [b"".join(map(i32, by_number))])
    for kind, child in zip(KINDS, top.children[1:]):
        body = b""
        for parameters in by_number.values():
            found = of_kind(parameters, kind)
            body += i32(len(found))
            if found:
                body += frame(9, *(encode("string", key) for key in found))
                body += frame(9, *(encode(f"vector<{kind}>", v) for v in found.values()))
        add_entries(tree, child, [frame(0x4009, bytes(6), body)])


EVENT_PARAMETERS = [{"process": ["τ pairs"], "weight": [0.5, 2.0]}, {}, {"seed": [7]}]
RUN_PARAMETERS = {"detector": ["IDEA"], "runNumber": [12]}


def old_file(path, generation="winter2023", content=None, without=()):
    """`without` are the top-level branches that were slimmed away."""
    generation, content = GENERATIONS[generation], content or collections()
    ids = {name: len(content) - at for at, name in enumerate(content)}
    if not generation.is_numbered:
        ids = {name: int(np.uint32(collection_id(name)).astype(np.int32)) for name in content}
    with path.open("wb") as stream:
        file, trees = RootFile(stream, path.name), {}

        def tree(name):
            return trees.setdefault(name, Tree(file, name))

        for name, (kind, events) in content.items():
            for branch, item, entries in stored_branches(name, kind, events, generation, ids):
                if branch not in without:
                    fill(tree("events"), branch, item, entries)
        frames = (EVENT_PARAMETERS * len(events))[: len(events)]
        if generation.has_frames:
            fill_parameters(tree("events"), "PARAMETERS", frames)
            fill_parameters(tree("runs"), "PARAMETERS", [RUN_PARAMETERS])
            encoding = {"TrackerHits__CellIDEncoding": [ENCODING]}
            fill_parameters(tree("metadata"), "PARAMETERS", [encoding])
        else:
            fill_parameters(tree("evt_metadata"), "evtMD", frames)
            fill_numbered_parameters(tree("run_metadata"), "runMD", {12: {"detector": ["IDEA"]}})
            by_id = {ids["Jet"]: {}, ids["TrackerHits"]: {"CellIDEncodingString": [ENCODING]}}
            fill_numbered_parameters(tree("col_metadata"), "colMD", by_id)
            table = dict(zip(members_of(ID_TABLE), (list(ids.values()), list(ids))))
            tree("metadata").fill_object("CollectionIDs", ID_TABLE, table)
            tree("metadata").fill_lists("gaudiConfigOptions", "vector<string>", [["a = 1"]])
        if generation.has_frames and generation.has_id_table:
            listed = Catalog(Collection(n, i % 2**32, "", schema=1) for n, i in ids.items())
            categories = {"events": listed, "runs": Catalog(), "metadata": Catalog()}
            write_metadata(tree("podio_metadata"), FileMetadata(categories, (0, 16, 2)))
        for written in trees.values():
            written.close()
        file.close()
    return path
