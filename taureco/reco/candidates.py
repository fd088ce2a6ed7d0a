"""From events to jets: vertex, re-pointing, clustering, and what lies around each jet."""

import numpy as np

from taureco.core.events import GEV_PER_TESLA_MM, PION_MASS, Events, Kind, Particles
from taureco.core.ragged import Array, best_by, lookup, members, offsets_from_owners, sum_by
from taureco.reco import geometry
from taureco.reco.clustering import cluster
from taureco.reco.impact import authors_impact, signed_impact
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets, Role, Tokens
from taureco.reco.vertex import fit_vertices, given_vertices, track_planes

_DEFAULT_FIELD = 2.0  # tesla, for events in which no particle has a track to measure it by
_SHOWER_BEYOND = 1000.0  # mm; a nearer reference point is a vertex or a hit
_HIGHEST_TRACK_MOMENTUM = 250.0
_SURROUNDINGS_COSINE = np.cos(1.2)


@np.errstate(all="ignore")  # unusable tracks are NaN throughout
def build_jets(events: Events, definition: JetDefinition) -> Jets:
    """The jets of all events. Fallbacks are counted in `events.oddities`."""
    particles, tracks = events.particles, events.tracks
    is_ours = definition.conventions == "taureco@1"
    planes = track_planes(tracks.helix)
    vertices = fit_vertices(tracks, planes, events.size, definition.beam_spots)
    if events.vertices is not None:
        vertices, missing = given_vertices(events.vertices, vertices)
        events.oddities["events without a vertex in the input (fitted instead)"] = missing

    located = geometry.dot(particles.position, particles.position) > _SHOWER_BEYOND**2
    p4 = _repointed(particles, located, vertices.position) if is_ours else particles.p4
    impact = (
        signed_impact(tracks, planes, vertices) if is_ours else authors_impact(tracks, vertices)
    )
    curvature = np.where(impact[:, 2] >= 0, tracks.helix[:, 2], 0)
    relative_error = np.fmin(np.nan_to_num(tracks.error[:, 4] / np.abs(curvature)), 100)
    tokens = Tokens(
        p4=p4,
        charge=particles.charge,
        kind=particles.kind,
        role=np.zeros(len(p4), np.int8),
        impact=lookup(impact, particles.track, np.nan),
        curvature=lookup(curvature, particles.track, 0) * (particles.charge != 0),
        curvature_error=lookup(relative_error, particles.track, 0),
        cluster=particles.cluster,
        track_count=particles.track_count,
        located=located,
        particle=np.arange(len(p4)),
        track=particles.track,
    )

    if events.jets is None:
        owner = cluster(p4, particles.event, definition.radius, definition.power)
        rows = tokens.particle
    else:
        owner, rows = events.jets.jet, events.jets.particle
    count = int(owner.max(initial=-1)) + 1
    jet_event = np.zeros(count, np.int64)
    jet_event[owner] = particles.event[rows]
    jet_p4 = sum_by(owner, p4[rows], count)
    axes, jet_offsets = geometry.direction(jet_p4), offsets_from_owners(jet_event, events.size)
    charged = np.bincount(owner, particles.charge[rows] != 0, count)
    content = np.array([jet_p4[:, 3], charged, np.bincount(owner, minlength=count) - charged]).T

    parts, owners = [tokens if events.jets is None else tokens.take(rows)], [owner]
    spare = np.flatnonzero(~tracks.used & (curvature != 0))
    if is_ours and len(spare):
        extra = _track_tokens(events, spare, impact, relative_error[spare], tokens)
        track, jet = members(jet_offsets, tracks.event[spare])
        cosine = geometry.dot(geometry.direction(extra.p4)[track], axes[jet])
        near = np.flatnonzero(cosine > np.cos(definition.radius))
        nearest = best_by(track[near], jet[near], cosine[near], len(spare))
        parts.append(extra.take(nearest >= 0))
        owners.append(nearest[nearest >= 0])
    if definition.halo:
        row, jet = members(jet_offsets, particles.event)
        near = geometry.dot(geometry.direction(p4)[row], axes[jet]) > np.cos(definition.halo)
        near[near] = ~np.isin(row[near] * count + jet[near], rows * count + owner)
        parts.append(tokens.take(row[near]))
        parts[-1].role = np.full(np.count_nonzero(near), Role.NEARBY, np.int8)
        owners.append(jet[near])

    tokens, owner = Tokens.concatenate(parts), np.concatenate(owners)
    order = np.lexsort((-tokens.p4[:, 3] if is_ours else tokens.particle, owner))
    surroundings = _surroundings(jet_event, jet_offsets, axes, content)
    return Jets(
        jet_event, jet_p4, surroundings, tokens.take(order), owner[order], vertices.position
    )


def _repointed(particles: Particles, located: Array, vertices: Array) -> Array:
    """Neutrals come pointing away from the origin; turn them to come from the vertex."""
    p4 = particles.p4.copy()
    rows = np.flatnonzero((particles.charge == 0) & (particles.track_count == 0))
    size = geometry.momentum(p4[rows])[:, None]
    shower, unplaced = particles.position[rows], ~located[rows]
    if unplaced.any():
        unit = p4[rows[unplaced], :3] / size[unplaced]
        shower[unplaced] = unit * geometry.distance_to_calorimeter(unit)[:, None]
    p4[rows, :3] = size * geometry.direction(shower - vertices[particles.event[rows]])
    return p4


def _track_tokens(
    events: Events, rows: Array, impact: Array, relative_error: Array, particles: Tokens
) -> Tokens:
    """Unused tracks as pions. The event's own charged particles give the magnetic field."""
    scales = np.abs(particles.curvature) * geometry.pt(particles.p4)
    total = np.bincount(events.particles.event, scales, events.size)
    measured = np.bincount(events.particles.event, scales > 0, events.size)
    scale = np.where(measured > 0, total / measured, _DEFAULT_FIELD * GEV_PER_TESLA_MM)
    _, phi, omega, _, slope = events.tracks.helix[rows].T
    # A stub's curvature may be anything within its error; near zero, its pT would explode.
    pt = scale[events.tracks.event[rows]] / (np.abs(omega) * np.hypot(1, 0.5 * relative_error))
    pt = np.minimum(pt, _HIGHEST_TRACK_MOMENTUM / np.hypot(1, slope))
    momenta = (pt * np.array([np.cos(phi), np.sin(phi), slope])).T
    return Tokens(
        p4=geometry.with_mass(momenta, PION_MASS),
        charge=np.sign(omega),
        kind=np.full(len(rows), Kind.CHARGED_HADRON.value, np.int8),
        role=np.full(len(rows), Role.UNUSED_TRACK, np.int8),
        impact=impact[rows],
        curvature=omega,
        curvature_error=relative_error,
        cluster=np.full((len(rows), 2), np.nan),
        track_count=np.ones(len(rows), np.int64),
        located=np.zeros(len(rows), bool),
        particle=np.full(len(rows), -1),
        track=rows,
    )


def _surroundings(event: Array, offsets: Array, axes: Array, content: Array) -> Array:
    """What the other jets within 1.2 rad hold, under a steep and a gentle weight in angle.

    Nothing farther counts, so that no model can learn the event's multiplicity.
    """
    jet, other = members(offsets, event)
    closeness = (geometry.dot(axes[jet], axes[other]) - _SURROUNDINGS_COSINE) * (jet != other)
    near = np.flatnonzero(closeness > 0)
    weights = (closeness[near, None, None] / (1 - _SURROUNDINGS_COSINE)) ** np.array([[6], [1]])
    weighted = weights * content[other[near], None, :]
    return sum_by(jet[near], weighted.reshape(-1, SURROUNDINGS), len(event))
