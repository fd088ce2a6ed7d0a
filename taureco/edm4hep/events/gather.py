"""Make `Events` of a chunk's collections. Files, podio frames and arrays all come through here."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from taureco.core.events import Events, Particles, Tracks
from taureco.core.ragged import Array, Table, first_by, lookup, mask_of, owners_of, renumber, sum_by
from taureco.edm4hep import schema
from taureco.edm4hep.catalog import Chunk, Collection
from taureco.edm4hep.events import normalise
from taureco.edm4hep.events.collection_names import CollectionNames, usual
from taureco.edm4hep.events.loaders import (
    load_clusters,
    load_generated,
    load_tracks,
    load_vertices,
    no_tracks,
)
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
_NUMBERS = (*schema.xyz("momentum"), *schema.xyz("referencePoint"), "charge", "mass", "PDG")
_MEMBERS = (*_NUMBERS, *schema.span("tracks"), *schema.span("clusters"))


@dataclass
class _Stored(Table):
    event: Array
    numbers: Array
    object_id: Array


@np.errstate(all="ignore")  # NaN and infinities in the input are dealt with by value
def gather(chunk: Chunk, inputs: CollectionNames) -> Events:
    """`inputs` must be resolved against the chunk's catalog."""
    oddities: Counter[str] = Counter()
    chosen = chunk.catalog[inputs.particles]
    subset = read_members(chunk, chosen.name) if chosen.is_subset else None
    parents = [chosen] if subset is None else parents_of(chunk, chosen.name, subset)
    stored, track_links, cluster_links, pool = _load_particles(chunk, parents)
    count = len(stored.event)

    tracks, link_rows = _gather_tracks(chunk, track_links, inputs.tracks)
    linked = link_rows >= 0
    track_owner = track_links.owner[linked]
    cluster, is_hadronic, lost_clusters = _gather_clusters(chunk, cluster_links, count)

    numbers = stored.numbers
    p4, usable = normalise.four_momenta(numbers[:, :3], numbers[:, 7])
    charge = normalise.charges(numbers[:, 6])
    particles = Particles(
        event=stored.event,
        p4=p4,
        charge=charge,
        kind=normalise.kinds(numbers[:, 8], charge, numbers[:, 7], is_hadronic),
        position=np.where(np.abs(numbers[:, 3:6]) < 1e6, numbers[:, 3:6], 0),
        track=first_by(track_owner, link_rows[linked], count),
        track_count=np.bincount(track_owner, minlength=count),
        cluster=cluster,
        object_id=stored.object_id,
    )

    wanted = np.ones(count, bool) if subset is None else mask_of(pool.rows(subset), count)
    for name in inputs.exclude:
        wanted &= ~mask_of(excluded_rows(chunk, name, pool, particles), count)
    kept = np.flatnonzero(wanted & usable)
    if len(parents) > 1:
        kept = kept[np.argsort(stored.event[kept], kind="stable")]

    oddities["particles without a usable momentum (left out)"] = int(wanted.sum()) - len(kept)
    oddities["tracks without usable errors"] = int(np.isnan(tracks.error[:, 0]).sum())
    oddities[DANGLING_TRACKS] = len(linked) - len(track_owner)
    oddities[DANGLING_CLUSTERS] = lost_clusters
    events = Events(chunk.size, particles.take(kept), tracks, oddities=+oddities)
    if inputs.vertices:
        events.vertices = load_vertices(chunk, inputs.vertices)
    if inputs.jets:
        events.jets = given_jets(chunk, inputs, pool, kept, count)
    if inputs.generated:
        events.generated = load_generated(chunk, inputs.generated)
    return events


def _load_particles(chunk: Chunk, parents: list[Collection]) -> tuple[_Stored, Links, Links, Pool]:
    """Whole collections are read even for a subset: they tell which tracks are unused."""
    nothing = np.empty(0, np.int64)
    stored = [] if parents else [_Stored(nothing, np.empty((0, 9)), nothing.reshape(0, 2))]
    links = {part: [] if parents else [Links(*[nothing] * 4)] for part in ("tracks", "clusters")}
    offsets, base = {}, 0
    for parent in parents:
        rows = chunk.read(parent.name, "", _MEMBERS)
        event = owners_of(rows.offsets)
        _check_size(event, "particles")
        stored.append(_Stored(event, rows.stack(*_NUMBERS), object_ids(parent, rows.offsets)))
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
    place = tracks.event << 32 | tracks.object_id[:, 0]
    in_use = np.isin(place, place[tracks.used])
    if default:
        is_default = tracks.object_id[:, 0] == chunk.catalog[default].id
        in_use |= is_default & ~np.isin(tracks.event, tracks.event[tracks.used])
    kept = np.flatnonzero(in_use)
    kept = kept[np.argsort(tracks.event[kept], kind="stable")]
    return tracks.take(kept), renumber(rows, kept, len(in_use))


def _gather_clusters(chunk: Chunk, links: Links, count: int) -> tuple[Array, Array, int]:
    """Per particle: calorimeter energy and ECAL share, and whether Delphes calls it a hadron."""
    loaded = {c.id: load_clusters(chunk, c) for c in targets(chunk, links, schema.CLUSTER)}
    values = np.concatenate([np.empty((0, 4)), *(table for table, _ in loaded.values())])
    rows = Pool({number: offsets for number, (_, offsets) in loaded.items()}).rows(links)
    energy, ecal, sampled, hadronic = sum_by(links.owner, lookup(values, rows, 0), count).T
    cluster = np.array([energy, np.clip(ecal / sampled, 0, 1)]).T
    cluster[~((energy > 0) & (energy < 1e8))] = np.nan
    return cluster, hadronic > 0, int(np.count_nonzero(rows < 0))
