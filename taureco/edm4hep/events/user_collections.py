"""Find the input particles behind the user's jets, and behind what they want excluded."""

import numpy as np

from taureco.core.events import XYZ, GivenJets, Particles
from taureco.core.ragged import Array, lookup, owners_of, renumber
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk
from taureco.edm4hep.events.collection_names import CollectionNames
from taureco.edm4hep.relations import Links, Pool, parents_of, read_links, read_members, targets
from taureco.errors import InputError


def _constituent_links(chunk: Chunk, name: str) -> Links:
    rows = chunk.read(name, "", schema.span("particles"))
    return read_links(chunk, name, rows, owners_of(rows.offsets), "particles")


def excluded_rows(chunk: Chunk, name: str, pool: Pool, particles: Particles) -> Array:
    """The collection's own particles, their constituents, and the originals of copies."""
    members = read_members(chunk, name)
    found = [pool.rows(members)]
    matched = found[0] >= 0
    for parent in targets(chunk, members.take(~matched), schema.PARTICLE):
        offsets = chunk.read(parent.name, "", ()).offsets
        rows = Pool({parent.id: offsets}).rows(members)
        parts = _constituent_links(chunk, parent.name)
        parts = parts.take(np.isin(parts.owner, rows))
        part_rows = pool.rows(parts)
        originals = _originals(chunk, parent.name, particles)
        found += [part_rows, lookup(originals, rows, -1)]
        matched |= np.isin(rows, parts.owner[part_rows >= 0]) | (found[-1] >= 0)
    if chunk.catalog[name].is_subset:
        matched |= members.index < 0
    if not matched.all():
        raise InputError(
            f"{name} holds particles that are not among the input particles, nor made of them, "
            "nor copies of them; give --exclude a collection that is"
        )
    return np.concatenate(found)


def _originals(chunk: Chunk, name: str, particles: Particles) -> Array:
    """For each object of a collection of copies, the particle with the very same momentum."""
    rows = chunk.read(name, "", schema.xyz("momentum"))
    known = np.column_stack([particles.event, particles.p4[:, XYZ]])
    copies = np.column_stack([owners_of(rows.offsets), rows.stack(*schema.xyz("momentum"))])
    both = np.concatenate([known, copies])
    _, first, group = np.unique(both, axis=0, return_index=True, return_inverse=True)
    original = first[group.ravel()[len(known) :]]
    return np.where(original < len(known), original, -1)


def given_jets(
    chunk: Chunk, inputs: CollectionNames, pool: Pool, kept: Array, count: int
) -> GivenJets:
    assert inputs.jets
    members = read_members(chunk, inputs.jets)
    jets, rows = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for parent in parents_of(chunk, inputs.jets, members):
        offsets = chunk.read(parent.name, "", ()).offsets
        places = Pool({parent.id: offsets}).rows(members)
        jet_of_row = np.full(offsets[-1] + 1, -1)
        jet_of_row[places] = members.owner
        parts = _constituent_links(chunk, parent.name)
        parts = parts.take(jet_of_row[parts.owner] >= 0)
        jets.append(jet_of_row[parts.owner])
        rows.append(pool.rows(parts))
    jet, row = np.concatenate(jets), np.concatenate(rows)
    if len(members.index) and not (row >= 0).any():
        raise InputError(
            f"the jets in {inputs.jets} have no constituents in {inputs.particles}; "
            "give --particles the collection that they were clustered from"
        )
    row = renumber(row, kept, count)
    order = np.flatnonzero(row >= 0)
    order = order[np.argsort(jet[order], kind="stable")]
    return GivenJets(np.unique(jet[order], return_inverse=True)[1], row[order])
