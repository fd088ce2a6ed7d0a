"""The columns that taureco needs of one track, cluster, vertex or generator collection."""

import numpy as np

from taureco.core.events import Generated, Tracks
from taureco.core.ragged import Array, best_by, first_by, lookup, owners_of, sum_by
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.events import normalise
from taureco.edm4hep.relations import Pool, object_ids, read_links, spanned
from taureco.edm4hep.source.generations import PRIMARY_VERTEX_BIT

HELIX = ("D0", "phi", "omega", "Z0", "tanLambda")
AT_INTERACTION_POINT = 1
_REFERENCE = schema.xyz("referencePoint")


def no_tracks() -> Tracks:
    nothing = np.empty(0, np.int64)
    return Tracks(nothing, np.empty((0, 5)), np.empty((0, 5)), nothing > 0, nothing.reshape(0, 2))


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
    numbers = np.array(
        [lookup(states[name], state, np.nan) for name in (*HELIX, *_REFERENCE)], float
    ).T
    covariance = lookup(states["covMatrix.values"], state, np.nan)
    helix, error = normalise.helices(numbers[:, :5], numbers[:, 5:], covariance)
    ids = object_ids(collection, objects.offsets)
    return Tracks(event, helix, error, np.zeros(len(event), bool), ids), objects.offsets


def load_clusters(chunk: Chunk, collection: Collection) -> tuple[Array, Array]:
    """Rows of energy, deposit in the ECAL and in all, and Delphes' hadron tag; and the offsets."""
    objects = chunk.read(collection.name, "", ("energy", *schema.span("subdetectorEnergies")))
    deposits = chunk.read(collection.name, "subdetectorEnergies", ("",))
    event = owners_of(objects.offsets)
    owner, rows = spanned(objects, event, "subdetectorEnergies", deposits)
    table = np.empty((len(event), 4))
    table[:, 0] = objects["energy"]
    table[:, 1] = lookup(deposits[""], first_by(owner, rows, len(event)), 0)  # Pandora's order
    table[:, 2] = sum_by(owner, deposits[""][rows], len(event))
    table[:, 3] = "NeutralHadron" in collection.name
    return table, objects.offsets


def load_vertices(chunk: Chunk, name: str) -> Array:
    """Per event, the position and variances of the primary vertex, or else of the first."""
    position = schema.xyz("position")
    objects = chunk.read(name, "", ("type", *position, "covMatrix.values"))
    event = owners_of(objects.offsets)
    is_primary = 1 * (objects["type"] & PRIMARY_VERTEX_BIT > 0)
    rows = best_by(event, np.arange(len(event)), is_primary, chunk.size)
    table = np.column_stack([objects.stack(*position), objects["covMatrix.values"][:, [0, 2, 5]]])
    return lookup(table, rows, np.nan)


def load_generated(chunk: Chunk, name: str) -> Generated:
    momentum, collection = schema.xyz("momentum"), chunk.catalog[name]
    members = ("PDG", "generatorStatus", "charge", "mass", *momentum, *schema.span("daughters"))
    objects = chunk.read(name, "", members)
    event = owners_of(objects.offsets)
    links = read_links(chunk, name, objects, event, "daughters")
    rows = Pool({collection.id: objects.offsets}).rows(links)
    # Generators sometimes list a daughter twice.
    pairs = np.unique((links.owner << 32 | rows)[rows >= 0])
    p4, _ = normalise.four_momenta(objects.stack(*momentum), objects["mass"].astype(np.float64))
    return Generated(
        event=event,
        pdg=objects["PDG"],
        status=objects["generatorStatus"],
        charge=objects["charge"],
        p4=p4,
        object_id=object_ids(collection, objects.offsets),
        parent=pairs >> 32,
        daughter=pairs & 0xFFFFFFFF,
    )
