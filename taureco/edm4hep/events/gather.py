"""Make `Events` of a chunk's collections. Files, podio frames and arrays all come through here."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taureco.core.events import COLLECTION, Events, Particles, Tracks
from taureco.core.ragged import (
    Array,
    Table,
    first_by,
    mask_of,
    owners_of,
    pack_pairs,
    renumber,
    sum_by,
)
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.events import normalise
from taureco.edm4hep.events.collection_names import CollectionNames, usual
from taureco.edm4hep.events.loaders import (
    Clusters,
    load_clusters,
    load_generated,
    load_tracks,
    load_vertices,
    no_tracks,
)
from taureco.edm4hep.events.truth_links import load_origins
from taureco.edm4hep.events.user_collections import excluded_rows, given_jets
from taureco.edm4hep.relations import (
    Links,
    Pool,
    object_ids,
    parents_of,
    read_links,
    read_members,
    targets,
)
from taureco.errors import InputError

MOST_PARTICLES = 20_000
DANGLING_TRACKS = "links to tracks that the input lacks"
DANGLING_CLUSTERS = "links to clusters that the input lacks"
_MOMENTUM, _POSITION = schema.xyz("momentum"), schema.xyz("referencePoint")
_NUMBERS = ("energy", "charge", "mass", "PDG")
_MEMBERS = (*_MOMENTUM, *_POSITION, *_NUMBERS, *schema.span("tracks"), *schema.span("clusters"))
_LARGEST_POSITION, _LARGEST_ENERGY = 1e6, 1e8


@dataclass
class _Stored(Table):
    """Particles as the input has them."""

    event: Array
    momentum: Array
    position: Array
    energy: Array
    charge: Array
    mass: Array
    pdg: Array
    object_id: Array

    @classmethod
    def empty(cls) -> "_Stored":
        rows, vectors, numbers = np.empty(0, np.int64), np.empty((0, 3)), np.empty(0)
        return cls(rows, vectors, vectors, numbers, numbers, numbers, numbers, rows.reshape(0, 2))


@np.errstate(all="ignore")  # NaN and infinities in the input are dealt with by value
def gather(chunk: Chunk, inputs: CollectionNames, with_origins: bool = False) -> Events:
    """`inputs` must be resolved against the chunk's catalog. `with_origins` follows the input's
    truth links, for training."""
    oddities: Counter[str] = Counter()
    chosen = chunk.catalog[inputs.particles]
    subset = read_members(chunk, chosen.name) if chosen.is_subset else None
    parents = [chosen] if subset is None else parents_of(chunk, chosen.name, subset)
    stored, track_links, cluster_links, pool = _load_particles(chunk, parents)
    count = len(stored.event)

    tracks, link_rows = _gather_tracks(chunk, track_links, inputs.tracks)
    linked = link_rows >= 0
    track_owner, track_rows = track_links.owner[linked], link_rows[linked]
    track_count = np.bincount(track_owner, minlength=count)
    clusters, lost_clusters = _gather_clusters(chunk, cluster_links, count)
    has_cluster = (clusters.energy > 0) & (clusters.energy < _LARGEST_ENERGY)
    ecal_share = np.clip(clusters.ecal_deposit / clusters.total_deposit, 0, 1)

    p4, usable = normalise.four_momenta(stored.momentum, stored.mass)
    charge = normalise.charges(stored.charge)
    is_shower = (charge == 0) & (track_count == 0)
    track = first_track = first_by(track_owner, track_rows, count)
    if len(several := np.flatnonzero(track_count[track_owner] > 1)):
        best = normalise.best_tracks(p4, tracks, track_owner[several], track_rows[several])
        track = np.where(best < 0, first_track, best)
    particles = Particles(
        event=stored.event,
        p4=p4,
        has_nominal_mass=is_shower & normalise.is_mass_left_out(p4, stored.energy),
        charge=charge,
        kind=normalise.kinds(stored.pdg, charge, stored.mass, clusters.is_hadronic > 0),
        is_identified=(stored.pdg != 0) | (stored.mass > 0) | (charge == 0),
        position=np.where(np.abs(stored.position) < _LARGEST_POSITION, stored.position, 0),
        track=track,
        first_track=first_track,
        track_count=track_count,
        cluster_energy=np.where(has_cluster, clusters.energy, np.nan),
        ecal_share=np.where(has_cluster, ecal_share, np.nan),
        object_id=stored.object_id,
    )

    wanted = np.ones(count, bool) if subset is None else mask_of(pool.rows(subset), count)
    for name in inputs.exclude:
        wanted &= ~mask_of(excluded_rows(chunk, name, pool, particles), count)
    kept = np.flatnonzero(wanted & usable)
    if len(parents) > 1:
        kept = kept[np.argsort(stored.event[kept], kind="stable")]

    oddities["particles without a usable momentum (left out)"] = int(wanted.sum()) - len(kept)
    oddities["tracks without usable errors"] = int(np.count_nonzero(~tracks.has_errors))
    oddities[DANGLING_TRACKS] = len(linked) - len(track_owner)
    oddities[DANGLING_CLUSTERS] = lost_clusters
    events = Events(chunk.size, particles.take(kept), tracks, oddities=+oddities)
    if inputs.vertices:
        events.vertices = load_vertices(chunk, inputs.vertices)
    if inputs.jets:
        events.jets = given_jets(chunk, inputs, pool, kept, count)
    if inputs.generated:
        events.generated = load_generated(chunk, inputs.generated)
        if with_origins:
            events.origins = load_origins(chunk, inputs.generated, pool, particles)[kept]
    return events


def _load_particles(chunk: Chunk, parents: list[Collection]) -> tuple[_Stored, Links, Links, Pool]:
    """Whole collections are read even for a subset: they tell which tracks are unused."""
    nothing = np.empty(0, np.int64)
    stored = [] if parents else [_Stored.empty()]
    links = {part: [] if parents else [Links(*[nothing] * 4)] for part in ("tracks", "clusters")}
    offsets, base = {}, 0
    for parent in parents:
        rows = chunk.read(parent.name, "", _MEMBERS)
        event = owners_of(rows.offsets)
        _check_size(event, "particles")
        momentum, position = rows.stack(*_MOMENTUM), rows.stack(*_POSITION)
        energy, charge, mass, pdg = rows.stack(*_NUMBERS).T
        ids = object_ids(parent, rows.offsets)
        stored.append(_Stored(event, momentum, position, energy, charge, mass, pdg, ids))
        for part, found in links.items():
            found.append(read_links(chunk, parent.name, rows, event, part))
            found[-1].owner += base
        offsets[parent.id], base = rows.offsets, base + len(event)
    tracks, clusters = (Links.concatenate(found) for found in links.values())
    return _Stored.concatenate(stored), tracks, clusters, Pool(offsets)


def _check_size(event: Array, what: str) -> None:
    if len(event) > MOST_PARTICLES and (largest := np.bincount(event).max()) > MOST_PARTICLES:
        raise InputError(
            f"an event has {largest} {what}, and the limit is {MOST_PARTICLES}; "
            "choose a smaller collection with --particles, or skip it with --entries"
        )


def _gather_tracks(chunk: Chunk, links: Links, override: str | None) -> tuple[Tracks, Array]:
    """The tracks, and the row that each link points to.

    An event's tracks are the collections that its particles use, or else the usual one.
    """
    if override:
        links.collection = np.full(len(links.index), chunk.catalog[override].id)
    collections = targets(chunk, links, schema.TRACK)
    default = override or usual(chunk.catalog, schema.TRACK)
    if default and chunk.catalog[default] not in collections:
        collections.append(chunk.catalog[default])
    loaded = {collection.id: load_tracks(chunk, collection) for collection in collections}
    tracks = Tracks.concatenate([table for table, _ in loaded.values()] or [no_tracks()])
    _check_size(tracks.event, "tracks")
    rows = Pool({number: offsets for number, (_, offsets) in loaded.items()}).rows(links)
    tracks.used = mask_of(rows, len(tracks.event))
    if len(collections) < 2:
        return tracks, rows
    place = pack_pairs(tracks.event, tracks.object_id[:, COLLECTION])
    in_use = np.isin(place, place[tracks.used])
    if default:
        is_default = tracks.object_id[:, COLLECTION] == chunk.catalog[default].id
        in_use |= is_default & ~np.isin(tracks.event, tracks.event[tracks.used])
    kept = np.flatnonzero(in_use)
    kept = kept[np.argsort(tracks.event[kept], kind="stable")]
    return tracks.take(kept), renumber(rows, kept, len(in_use))


def _gather_clusters(chunk: Chunk, links: Links, count: int) -> tuple[Clusters, int]:
    """Per particle, the sum of its clusters; and how many links dangle."""
    loaded = {c.id: load_clusters(chunk, c) for c in targets(chunk, links, schema.CLUSTER)}
    if not loaded:
        return Clusters(*np.zeros((4, count))), len(links)
    rows = Pool({number: offsets for number, (_, offsets) in loaded.items()}).rows(links)
    owner, rows = links.owner[rows >= 0], rows[rows >= 0]
    linked = Clusters.concatenate([table for table, _ in loaded.values()]).take(rows)
    totals = Clusters(*(sum_by(owner, column, count) for column in vars(linked).values()))
    return totals, len(links) - len(rows)
