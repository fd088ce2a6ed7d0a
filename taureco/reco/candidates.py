"""From events to jets: vertex, re-pointing, clustering, and what lies around each jet."""

import numpy as np

from taureco.core.events import (
    ENERGY,
    GEV_PER_TESLA_MM,
    PION_MASS,
    USUAL_FIELD,
    XYZ,
    Events,
    Kind,
    Particles,
    Vertices,
)
from taureco.core.ragged import (
    Array,
    best_by,
    lookup,
    members,
    offsets_from_owners,
    order_by,
    sum_by,
)
from taureco.reco import geometry, track_selection
from taureco.reco.clustering import cluster
from taureco.reco.helices import tangent
from taureco.reco.impact import Impact, authors_impact, signed_impact
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.tokens import Role, Tokens
from taureco.reco.vertex import fit_vertices, given_vertices, track_planes

_SHOWER_BEYOND = 1000.0  # mm; a nearer reference point is a vertex or a hit
_HIGHEST_TRACK_MOMENTUM = 250.0
_LARGEST_CURVATURE_ERROR = 100  # relative
_SURROUNDINGS_COSINE = np.cos(1.2)
_SURROUNDINGS_POWERS = np.array([[6], [1]])  # of the closeness, for "close" and "far"


@np.errstate(all="ignore")  # unusable tracks are NaN throughout
def build_jets(events: Events, definition: JetDefinition) -> Jets:
    """The jets of all events. Fallbacks are counted in `events.oddities`."""
    particles, tracks = events.particles, events.tracks
    vertices, impact = _vertices_and_impact(events, definition)
    curvature = np.where(impact.dxy_error >= 0, tracks.omega, 0)
    curvature_error = np.nan_to_num(tracks.omega_error / np.abs(curvature))
    of_tracks = impact._asdict() | {
        "curvature": curvature,
        "curvature_error": np.fmin(curvature_error, _LARGEST_CURVATURE_ERROR),
    }
    tokens = _particle_tokens(particles, of_tracks, vertices, definition)

    owner, rows = _constituents(events, tokens.p4, definition)
    count = int(owner.max(initial=-1)) + 1
    jet_event = np.zeros(count, np.int64)
    jet_event[owner] = particles.event[rows]
    jet_p4 = sum_by(owner, tokens.p4.take(rows, axis=0), count)
    axes, jet_offsets = geometry.direction(jet_p4), offsets_from_owners(jet_event, events.size)
    charged = np.bincount(owner, particles.charge[rows] != 0, count)
    neutral = np.bincount(owner, minlength=count) - charged
    content = np.array([jet_p4[:, ENERGY], charged, neutral]).T

    parts, owners = [tokens if events.jets is None else tokens.take(rows)], [owner]
    is_spare = ~tracks.used & (curvature != 0)
    if definition.is_current and is_spare.any():
        is_spare &= track_selection.may_be_from_tau(tracks, impact)
    if not definition.is_authors and len(spare := np.flatnonzero(is_spare)):
        extra = _track_tokens(events, spare, of_tracks, tokens)
        track, jet = members(jet_offsets, tracks.event[spare])
        cosine = _cosines(geometry.direction(extra.p4), track, axes, jet)
        near = np.flatnonzero(cosine > np.cos(definition.radius))
        nearest = best_by(track[near], jet[near], cosine[near], len(spare))
        parts.append(extra.take(nearest >= 0))
        owners.append(nearest[nearest >= 0])
    if definition.halo:
        row, jet = members(jet_offsets, particles.event)
        near = _cosines(geometry.direction(tokens.p4), row, axes, jet) > np.cos(definition.halo)
        near[near] = ~np.isin(row[near] * count + jet[near], rows * count + owner)
        parts.append(tokens.take(row[near]))
        parts[-1].role = np.full(np.count_nonzero(near), Role.NEARBY, np.int8)
        owners.append(jet[near])

    tokens, owner = Tokens.concatenate(parts), np.concatenate(owners)
    order = order_by(owner, tokens.particle if definition.is_authors else -tokens.energy)
    surroundings = _surroundings(jet_event, jet_offsets, axes, content)
    return Jets(jet_event, jet_p4, surroundings, tokens.take(order), owner[order], vertices)


def _cosines(directions: Array, rows: Array, others: Array, other_rows: Array) -> Array:
    """Of many pairs, for which `take` is several times faster than indexing."""
    return geometry.dot(directions.take(rows, axis=0), others.take(other_rows, axis=0))


def _vertices_and_impact(events: Events, definition: JetDefinition) -> tuple[Vertices, Impact]:
    tracks = events.tracks
    planes = track_planes(tracks.helix)
    chosen = track_selection.for_vertex(tracks) if definition.is_current else tracks.has_errors
    vertices = fit_vertices(tracks, planes, chosen, events.size, definition.beam_spots)
    if events.vertices is not None:
        vertices, missing = given_vertices(events.vertices, vertices)
        events.oddities["events without a vertex in the input (fitted instead)"] = missing
    if definition.is_authors:
        return vertices, authors_impact(tracks, vertices)
    return vertices, signed_impact(tracks, planes, vertices)


def _particle_tokens(
    particles: Particles, of_tracks: dict[str, Array], vertices: Vertices, definition: JetDefinition
) -> Tokens:
    located = geometry.dot(particles.position, particles.position) > _SHOWER_BEYOND**2
    p4, track = particles.p4, particles.first_track
    if not definition.is_authors:
        p4 = _repointed(particles, located, vertices.position)
    if definition.is_current:
        track, nominal = particles.track, particles.has_nominal_mass
        p4[nominal, ENERGY] = geometry.momentum(p4[nominal])
    return Tokens.of(
        p4,
        charge=particles.charge,
        kind=particles.kind,
        is_identified=particles.is_identified,
        **{name: lookup(of_tracks[name], track, np.nan) for name in Impact._fields},
        curvature=lookup(of_tracks["curvature"], track, 0) * (particles.charge != 0),
        curvature_error=lookup(of_tracks["curvature_error"], track, 0),
        cluster_energy=particles.cluster_energy,
        ecal_share=particles.ecal_share,
        track_count=particles.track_count,
        located=located,
        particle=np.arange(len(p4)),
        track=track,
    )


def _constituents(events: Events, p4: Array, definition: JetDefinition) -> tuple[Array, Array]:
    """Pairs of a jet's number and a particle's row."""
    radius, power, given = definition.radius, definition.power, events.jets
    if given is None:
        return cluster(p4, events.particles.event, radius, power), np.arange(len(p4))
    if definition.is_current:  # exclusive jets hold half an event, of which a tau is a small part
        return cluster(p4[given.particle], given.jet, radius, power), given.particle
    return given.jet, given.particle


def _repointed(particles: Particles, located: Array, vertices: Array) -> Array:
    """Neutrals come pointing away from the origin; turn them to come from the vertex."""
    p4 = particles.p4.copy()
    rows = np.flatnonzero((particles.charge == 0) & (particles.track_count == 0))
    size = geometry.momentum(p4.take(rows, axis=0))[:, None]
    shower, unplaced = particles.position[rows], ~located[rows]
    if unplaced.any():
        unit = p4[rows[unplaced], XYZ] / size[unplaced]
        shower[unplaced] = unit * geometry.distance_to_calorimeter(unit)[:, None]
    p4[rows, XYZ] = size * geometry.direction(shower - vertices.take(particles.event[rows], axis=0))
    return p4


def _track_tokens(
    events: Events, rows: Array, of_tracks: dict[str, Array], particles: Tokens
) -> Tokens:
    """Unused tracks as pions. The event's own charged particles give the magnetic field."""
    tracks, columns = events.tracks.take(rows), {n: v[rows] for n, v in of_tracks.items()}
    bending = np.abs(particles.curvature) * geometry.pt(particles.p4)  # c B
    total = np.bincount(events.particles.event, bending, events.size)
    measured = np.bincount(events.particles.event, bending > 0, events.size)
    mean_bending = np.where(measured > 0, total / measured, USUAL_FIELD * GEV_PER_TESLA_MM)
    # A stub's curvature may be anything within its error; near zero, its pT would explode.
    curvature = np.abs(tracks.omega) * np.hypot(1, 0.5 * columns["curvature_error"])
    highest_pt = _HIGHEST_TRACK_MOMENTUM / np.hypot(1, tracks.tan_lambda)
    pt = np.minimum(mean_bending[tracks.event] / curvature, highest_pt)
    return Tokens.of(
        geometry.with_mass(pt[:, None] * tangent(tracks.helix), PION_MASS),
        charge=np.sign(tracks.omega),
        kind=Kind.CHARGED_HADRON.value,
        role=Role.UNUSED_TRACK,
        track_count=1,
        track=rows,
        **columns,
    )


def _surroundings(event: Array, offsets: Array, axes: Array, content: Array) -> Array:
    """What the other jets within 1.2 rad hold, under a steep and a gentle weight in angle.

    Nothing farther counts, so that no model can learn the event's multiplicity.
    """
    jet, other = members(offsets, event)
    closeness = (_cosines(axes, jet, axes, other) - _SURROUNDINGS_COSINE) * (jet != other)
    near = np.flatnonzero(closeness > 0)
    weights = (closeness[near, None, None] / (1 - _SURROUNDINGS_COSINE)) ** _SURROUNDINGS_POWERS
    weighted = weights * content[other[near], None, :]
    return sum_by(jet[near], weighted.reshape(-1, len(SURROUNDINGS)), len(event))
