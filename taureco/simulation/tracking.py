"""Tracks: which are found, how well, and which the particle flow uses."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import Kind
from taureco.core.ragged import Array, Table, mask_of
from taureco.edm4hep.events.normalise import refer_to_origin
from taureco.reco import geometry
from taureco.reco.truth import pairs_in_event
from taureco.simulation.detectors import Detector
from taureco.simulation.material import CURVATURE_PER_GEV, Flying, chance

_PROMPT = 10  # mm from the beam
_STUB_CURVATURE_ERROR = 3.6e-4  # 1/mm


@dataclass
class FoundTracks(Table):
    source: Array  # row of the flying particle; sorted
    helix: Array
    error: Array  # of d0, z0, phi, tan(lambda) and omega
    used: Array

    @property
    def momentum(self) -> Array:
        _, phi, omega, _, slope = self.helix.T
        return (CURVATURE_PER_GEV / np.abs(omega) * np.array([np.cos(phi), np.sin(phi), slope])).T


def find_tracks(flying: Flying, detector: Detector, rng: np.random.Generator) -> FoundTracks:
    count = len(flying.event)
    radius = np.hypot(flying.origin[:, 0], flying.origin[:, 1])
    size, pt = geometry.momentum(flying.momentum), geometry.pt(flying.momentum)
    findable = (flying.charge != 0) & (pt > detector.lowest_pt)
    findable &= np.abs(flying.momentum[:, 2]) < detector.max_cos_theta * size
    efficiency = np.interp(radius, *detector.found_by_radius) * (1 - 0.08 * flying.interacts)
    usable = np.interp(radius, *detector.used_by_radius) * np.interp(
        size, *detector.used_by_momentum
    )
    found = np.flatnonzero(findable & chance(efficiency, count, rng))

    # The particle flow mostly drops a track because it was found in pieces: a stub in the
    # vertex detector, an outer part, or both.
    dropped = np.where(flying.interacts, detector.unused_if_interacting, detector.unused)
    dropped += detector.unused_in_crowd * _in_crowd(flying, found[radius[found] < _PROMPT])
    dropped += detector.unused_if_electron * (flying.kind == Kind.ELECTRON) * (radius < _PROMPT)
    is_dropped = chance(dropped, count, rng)
    used = ~is_dropped & chance(usable, count, rng)
    is_broken = is_dropped & chance(np.where(flying.interacts, 0.25, 0.95), count, rng)
    is_broken &= (radius < _PROMPT) & (flying.kind != Kind.ELECTRON)
    pieces, has_twin = rng.random(count), chance(detector.split_track, count, rng)
    has_stub = np.where(is_broken, pieces < 0.72, has_twin & (pieces < 0.55)) & (radius < _PROMPT)
    has_outer = np.where(is_broken, pieces > 0.38, has_twin & (pieces > 0.55))
    groups = [found[mask[found]] for mask in (~is_broken, has_stub, has_outer)]
    source, piece = np.concatenate(groups), np.arange(3).repeat([len(g) for g in groups])
    helix, error = _measure(flying.take(source), piece == 1, piece == 2, detector, rng)
    tracks = FoundTracks(source, helix, error, used[source] & (piece == 0))
    return tracks.take(np.argsort(source, kind="stable"))


def _in_crowd(flying: Flying, rows: Array) -> Array:
    unit = geometry.direction(flying.momentum[rows])
    one, other = pairs_in_event(flying.event[rows], flying.event[rows])
    close = (geometry.dot(unit[one], unit[other]) > np.cos(0.3)) & (one != other)
    return mask_of(rows[one[close]], len(flying))


def _measure(
    flying: Flying, is_stub: Array, is_outer: Array, detector: Detector, rng: np.random.Generator
) -> tuple[Array, Array]:
    count = len(flying.event)
    size, pt = geometry.momentum(flying.momentum), geometry.pt(flying.momentum)
    sine, zero = pt / size, np.zeros(count)
    omega, slope = flying.charge * CURVATURE_PER_GEV / pt, flying.momentum[:, 2] / pt
    at_origin = np.column_stack([zero, geometry.phi(flying.momentum), omega, zero, slope])
    helix, _ = refer_to_origin(at_origin, flying.origin)

    # Errors grow with the distance from the beam to the first hit.
    first_hit = np.full(count, 13.0)
    first_hit[chance(detector.missing_hit, count, rng)] = 32
    no_vertex_hits = is_outer | chance(detector.missing_vertex_hits, count, rng)
    first_hit[no_vertex_hits] = rng.choice((58, 130, 400), no_vertex_hits.sum(), p=(0.2, 0.7, 0.1))
    radius = np.hypot(flying.origin[:, 0], flying.origin[:, 1])
    lever = np.maximum(first_hit, 1.3 * radius) / 13
    scattering = detector.impact_scattering / (size * sine**1.5)
    spread = rng.lognormal(0, 0.22 if detector.is_pandora else 0.04, count)
    d0 = spread * np.hypot(
        detector.impact_floor * lever ** np.where(lever > 3, 1.1, 0.4), scattering * lever**0.9
    )
    d0 = np.where(is_stub, spread * rng.choice((0.045, 0.155), count, p=(0.35, 0.65)), d0)
    angle = np.hypot(0.078 * scattering, 5e-5)
    angle = np.where(is_stub, 0.006, angle)
    error = np.column_stack([d0, 1.03 * d0 / sine, angle, angle / sine])

    in_tail = chance(detector.impact_tail, count, rng)
    stretch = np.where(in_tail, rng.lognormal(1.3, 0.8, count), 1.12 if detector.is_pandora else 1)
    pulls = rng.normal(size=(count, 4)) * (stretch * np.where(is_stub | is_outer, 1.4, 1))[:, None]
    helix[:, [0, 3, 1, 4]] += pulls * error
    resolution = np.hypot(detector.pt_floor / np.sqrt(sine), detector.pt_slope * pt / sine)
    resolution *= np.where(flying.interacts | (radius > 100), rng.lognormal(1, 1.1, count), 1)
    blur = np.where(is_stub, _STUB_CURVATURE_ERROR * spread, resolution * np.abs(omega))
    helix[:, 2] += blur * np.where(in_tail, stretch, 1) * rng.normal(size=count)
    # The CLD fit claims less than half of its real curvature error.
    return helix, np.column_stack([error, blur * (0.42 if detector.is_pandora else 1)])
