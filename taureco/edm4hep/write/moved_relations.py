"""What EDM4hep 0.99 moved from one type to another, built from an old file's collections."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taureco.core.ragged import Array, Rows, first_by, lookup, owners_of, pack_pairs, ranks_of
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.content import Content, link_columns
from taureco.edm4hep.relations import Links, Pool, object_ids, read_links, spanned, targets
from taureco.edm4hep.source.generations import Columns
from taureco.rootio.classes import members_of

_NO_OBJECT = (0, schema.NULL_INDEX)
_QUANTITY = members_of(schema.QUANTITY)
DEDX_MEMBERS = {"dQdx.value": "dEdx", "dQdx.error": "dEdxError"}


@dataclass
class HeldLinks(Links):
    """`owner` counts the holders through all their collections."""

    holder: Array  # its object ID

    @property
    def target(self) -> Array:
        return np.column_stack([self.collection, self.index])


class OldEvents:
    def __init__(self, chunk: Chunk, columns: Columns) -> None:
        self.chunk, self._columns = chunk, columns

    def with_particles(self, ids: Content) -> Content:
        """A particle used to list its ParticleIDs, and now each names its one particle.

        One that several particles list stays with the first, and is copied for the others.
        """
        stored, sharing = ids.parts[""], self._sharing(ids.collection)
        members = {name: column[sharing.row] for name, column in stored.columns.items()}
        content = Content.of(ids.collection, self.chunk.size, sharing.event, **members)
        if side := ids.parts.get("parameters"):
            owner, rows = spanned(content.parts[""], sharing.event, "parameters", side)
            content.add_many("parameters", owner, {"": side[""][rows]})
        return content.add_one("particle", sharing.particle)

    def used_ids(self, subset: Collection, ids: Collection) -> Content:
        """The ParticleIDs that were some particle's `particleIDUsed`."""
        sharing = self._sharing(ids)
        index = np.arange(len(sharing.event)) - sharing.event.searchsorted(sharing.event)
        event, index = sharing.event[sharing.is_used], index[sharing.is_used]
        return Content.of(subset, self.chunk.size, event, collectionID=ids.id, index=index)

    def with_decay_vertices(self, particles: Content) -> Content:
        """A vertex used to name the particle that decayed in it."""
        vertices, offsets = self._decays, particles.parts[""].offsets
        rows = Pool({particles.collection.id: offsets}).rows(vertices)
        found = np.flatnonzero(rows >= 0)
        found = found[rows[found].argsort(kind="stable")]
        return particles.add_one(
            "decayVertex", _ids_or_null(vertices.holder, first_by(rows[found], found, offsets[-1]))
        )

    def with_daughters(self, vertices: Content) -> Content:
        """A vertex's particles used to be those of the particle that decayed in it."""
        decays = self._held([vertices.collection], "associatedParticle")
        owners, daughters = [np.empty(0, int)], [np.empty((0, 2), int)]
        for parents in targets(self.chunk, decays, schema.PARTICLE):
            if self._columns.branch(parents.name, "particles"):
                stored = self.chunk.read(parents.name, "", schema.span("particles"))
                rows = Pool({parents.id: stored.offsets}).rows(decays)
                its = decays.take(rows >= 0)
                ranges = Rows(
                    stored.offsets, {m: c[rows[rows >= 0]] for m, c in stored.columns.items()}
                )
                links = read_links(self.chunk, parents.name, ranges, its.event, "particles")
                owners.append(its.owner[links.owner])
                daughters.append(np.column_stack([links.collection, links.index]))
        owner = np.concatenate(owners)
        order = owner.argsort(kind="stable")
        return vertices.add_many(
            "particles", owner[order], link_columns(np.concatenate(daughters)[order])
        )

    def start_vertices(self, links: Collection, particles: Collection) -> Content:
        """A particle used to name the vertex that it came from."""
        held = self._held([particles], "startVertex")
        content = Content.of(links, self.chunk.size, held.event, weight=1)
        return content.add_one("from", held.target).add_one("to", held.holder)

    def dx_quantities(self, measurements: Collection, tracks: Collection) -> Content:
        """A track used to hold its dN/dx."""
        stored = self.chunk.read(tracks.name, "", schema.span("dxQuantities"))
        side = self.chunk.read(tracks.name, "dxQuantities", _QUANTITY)
        event = owners_of(stored.offsets)
        track, rows = spanned(stored, event, "dxQuantities", side)
        values = {f"dQdx.{member}": column[rows] for member, column in side.columns.items()}
        content = Content.of(measurements, self.chunk.size, event[track], **values)
        return content.add_one("track", object_ids(tracks, stored.offsets)[track])

    def dedx(self, measurements: Collection, tracks: Collection) -> Content:
        """A track used to hold its dE/dx, which is zero where none was measured."""
        stored = self.chunk.read(tracks.name, "", list(DEDX_MEMBERS.values()))
        track = np.flatnonzero(stored.stack(*DEDX_MEMBERS.values()).any(axis=1))
        values = {today: stored[old][track] for today, old in DEDX_MEMBERS.items()}
        event = owners_of(stored.offsets)[track]
        content = Content.of(measurements, self.chunk.size, event, **values)
        return content.add_one("track", object_ids(tracks, stored.offsets)[track])

    def _of_type(self, type_name: str) -> list[Collection]:
        return [self.chunk.catalog[name] for name in self.chunk.catalog.names(type_name)]

    @cached_property
    def _decays(self) -> HeldLinks:
        return self._held(self._of_type(schema.VERTEX), "associatedParticle")

    @cached_property
    def _identifications(self) -> tuple[HeldLinks, Array]:
        """Every link from a particle to a ParticleID, and whether it is a `particleIDUsed`."""
        particles = self._of_type(schema.PARTICLE)
        listed = self._held(particles, "particleIDs", is_many=True)
        links = HeldLinks.concatenate([listed, self._held(particles, "particleIDUsed")])
        return links, np.arange(len(links)) >= len(listed)

    def _sharing(self, ids: Collection) -> "_Sharing":
        offsets = self.chunk.read(ids.name, "", ()).offsets
        count, (links, is_used) = offsets[-1], self._identifications
        rows = Pool({ids.id: offsets}).rows(links)
        links, is_used, rows = links.take(rows >= 0), is_used[rows >= 0], rows[rows >= 0]
        # A claim is a ParticleID and a particle, however often that one names it.
        _, link, claim = np.unique(
            pack_pairs(rows, links.owner), return_index=True, return_inverse=True
        )
        claimed = rows[link]
        first = first_by(claimed, np.arange(len(link)), count)
        later = np.flatnonzero(first[claimed] != np.arange(len(link)))
        row = np.concatenate([np.arange(count), claimed[later]])
        event = owners_of(offsets)[row]
        order = event.argsort(kind="stable")
        claims = np.concatenate([first, later])[order]
        return _Sharing(
            row=row[order],
            event=event[order],
            particle=_ids_or_null(links.holder[link], claims),
            is_used=np.isin(claims, claim[is_used]),
        )

    def _held(self, holders: list[Collection], part: str, is_many: bool = False) -> HeldLinks:
        """The links of a relation that are not null."""
        nothing, base = np.empty(0, np.int64), 0
        found = [HeldLinks(nothing, nothing, nothing, nothing, nothing.reshape(0, 2))]
        for holder in holders:
            stored = self.chunk.read(holder.name, "", schema.span(part) if is_many else ())
            if self._columns.branch(holder.name, part):
                if is_many:
                    event = owners_of(stored.offsets)
                    links = read_links(self.chunk, holder.name, stored, event, part)
                else:
                    side = self.chunk.read(holder.name, part, schema.LINK)
                    event = owners_of(side.offsets)
                    owner = stored.offsets[event] + ranks_of(side.offsets)
                    links = Links(owner, event, side["collectionID"], side["index"])
                links = links.take(links.index >= 0)
                ids = object_ids(holder, stored.offsets)[links.owner]
                found.append(
                    HeldLinks(base + links.owner, links.event, links.collection, links.index, ids)
                )
            base += stored.offsets[-1]
        return HeldLinks.concatenate(found)


@dataclass
class _Sharing:
    """The ParticleIDs to write: in each event the stored ones, and then the copies."""

    row: Array  # of the stored one
    event: Array
    particle: Array
    is_used: Array


def _ids_or_null(ids: Array, rows: Array) -> Array:
    return np.where(rows[:, None] < 0, _NO_OBJECT, lookup(ids, rows, 0))
