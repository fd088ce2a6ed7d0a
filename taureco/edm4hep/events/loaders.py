"""The columns that taureco needs of one track, cluster, vertex or generator collection."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import Generated, Helix, Tracks, Vertices
from taureco.core.ragged import (
    Array,
    Table,
    best_by,
    first_by,
    lookup,
    owners_of,
    pack_pairs,
    sum_by,
    unpack_pairs,
)
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.events import normalise
from taureco.edm4hep.relations import Pool, object_ids, read_links, spanned
from taureco.edm4hep.source.generations import PRIMARY_VERTEX_BIT

HELIX = ("D0", "phi", "omega", "Z0", "tanLambda")
AT_INTERACTION_POINT = 1
_REFERENCE = schema.xyz("referencePoint")
_DIAGONAL = [0, 2, 5]  # of a packed 3 x 3 covariance


@dataclass
class Clusters(Table):
    energy: Array
    ecal_deposit: Array
    total_deposit: Array  # zero if the input does not split the energy by subdetector
    is_hadronic: Array  # Delphes tells by the collection's name


def no_tracks() -> Tracks:
    nothing = np.empty(0, np.int64)
    helix = error = Helix(*np.empty((len(HELIX), 0)))
    covariance, path = np.empty((0, 21), np.float32), np.empty(0)
    return Tracks(nothing, *helix, *error, covariance, path, nothing > 0, nothing.reshape(0, 2))


def load_tracks(chunk: Chunk, collection: Collection) -> tuple[Tracks, Array]:
    """Each track's state at the interaction point, or else its first; and the offsets."""
    objects = chunk.read(collection.name, "", schema.span("trackStates"))
    members = ("location", *HELIX, *_REFERENCE, "covMatrix.values")
    states = chunk.read(collection.name, "trackStates", members)
    event = owners_of(objects.offsets)
    owner, rows = spanned(objects, event, "trackStates", states)
    at_ip = states["location"][rows] == AT_INTERACTION_POINT
    state = first_by(owner[at_ip], rows[at_ip], len(event))
    state = np.where(state < 0, first_by(owner, rows, len(event)), state)

    def columns(names: tuple[str, ...]) -> Array:
        return np.array([lookup(states[name], state, np.nan) for name in names], float)

    covariance = lookup(states["covMatrix.values"], state, np.nan)
    helix, error, path = normalise.helices(
        Helix(*columns(HELIX)), columns(_REFERENCE).T, covariance
    )
    used, ids = np.zeros(len(event), bool), object_ids(collection, objects.offsets)
    return Tracks(event, *helix, *error, covariance, path, used, ids), objects.offsets


def load_clusters(chunk: Chunk, collection: Collection) -> tuple[Clusters, Array]:
    """The clusters, and their offsets."""
    objects = chunk.read(collection.name, "", ("energy", *schema.span("subdetectorEnergies")))
    deposits = chunk.read(collection.name, "subdetectorEnergies", ("",))
    event = owners_of(objects.offsets)
    owner, rows = spanned(objects, event, "subdetectorEnergies", deposits)
    clusters = Clusters(
        energy=objects["energy"],
        ecal_deposit=lookup(deposits[""], first_by(owner, rows, len(event)), 0),  # Pandora's order
        total_deposit=sum_by(owner, deposits[""][rows], len(event)),
        is_hadronic=np.full(len(event), "NeutralHadron" in collection.name),
    )
    return clusters, objects.offsets


def load_vertices(chunk: Chunk, name: str) -> Vertices:
    """Per event, the primary vertex, or else the first. Correlations are left out."""
    position = schema.xyz("position")
    objects = chunk.read(name, "", ("type", *position, "covMatrix.values"))
    event = owners_of(objects.offsets)
    is_primary = 1 * (objects["type"] & PRIMARY_VERTEX_BIT > 0)
    rows = best_by(event, np.arange(len(event)), is_primary, chunk.size)
    variances = lookup(objects["covMatrix.values"][:, _DIAGONAL].astype(float), rows, np.nan)
    covariance = np.abs(variances[:, :, None]) * np.eye(3)
    return Vertices(lookup(objects.stack(*position), rows, np.nan), covariance)


def load_generated(chunk: Chunk, name: str) -> Generated:
    momentum, vertex, collection = schema.xyz("momentum"), schema.xyz("vertex"), chunk.catalog[name]
    members = ("PDG", "generatorStatus", "charge", "mass", *momentum, *vertex)
    objects = chunk.read(name, "", (*members, *schema.span("daughters")))
    event = owners_of(objects.offsets)
    links = read_links(chunk, name, objects, event, "daughters")
    rows = Pool({collection.id: objects.offsets}).rows(links)
    # Generators sometimes list a daughter twice.
    parent, daughter = unpack_pairs(np.unique(pack_pairs(links.owner, rows)[rows >= 0]))
    p4, _ = normalise.four_momenta(objects.stack(*momentum), objects["mass"].astype(np.float64))
    return Generated(
        event=event,
        pdg=objects["PDG"],
        status=objects["generatorStatus"],
        charge=objects["charge"],
        p4=p4,
        vertex=objects.stack(*vertex),
        object_id=object_ids(collection, objects.offsets),
        parent=parent,
        daughter=daughter,
    )
