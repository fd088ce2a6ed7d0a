"""Tracks: which are found, how well, and which the particle flow uses."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import Helix, Kind, X, Y, Z
from taureco.core.ragged import Array, Table, pairs_in_event
from taureco.reco import geometry
from taureco.reco.helices import refer_to_origin, tangent, transverse_momentum
from taureco.simulation.detectors import Detector
from taureco.simulation.material import CURVATURE_PER_GEV, Flying, chance

_PROMPT = 10  # mm from the beam
_CROWDED_ANGLE, _MERGED_ANGLE = 0.3, 0.011
_STUB_CURVATURE_ERROR = 3.6e-4  # 1/mm


@dataclass
class FoundTracks(Table):
    source: Array  # row of the flying particle; sorted
    parameters: Array  # columns as in Helix
    errors: Array
    used: Array

    @property
    def helix(self) -> Helix:
        return Helix(*self.parameters.T)

    @property
    def momentum(self) -> Array:
        return transverse_momentum(self.helix.omega)[:, None] * tangent(self.helix)


def find_tracks(flying: Flying, detector: Detector, rng: np.random.Generator) -> FoundTracks:
    count = len(flying.event)
    radius = np.hypot(flying.origin[:, X], flying.origin[:, Y])
    size, pt = geometry.momentum(flying.momentum), geometry.pt(flying.momentum)
    findable = (flying.charge != 0) & (pt > detector.lowest_pt)
    findable &= np.abs(flying.momentum[:, Z]) < detector.max_cos_theta * size
    efficiency = np.interp(radius, *detector.found_by_radius) * (1 - 0.08 * flying.interacts)
    usable = np.interp(radius, *detector.used_by_radius) * np.interp(
        size, *detector.used_by_momentum
    )
    found = np.flatnonzero(findable & chance(efficiency, count, rng))

    # The particle flow mostly drops a track because it was found in pieces: a stub in the
    # vertex detector, an outer part, or both.
    dropped = np.where(flying.interacts, detector.unused_if_interacting, 1.0 * detector.unused)
    gap = _angle_to_nearest(flying, found[radius[found] < _PROMPT])
    dropped += detector.unused_in_crowd * (gap < _CROWDED_ANGLE)
    dropped += detector.unused_if_merged * np.exp(-gap / _MERGED_ANGLE) * np.minimum(size / 20, 1)
    dropped += detector.unused_if_hard * np.interp(size, (35, 100), (0, 1))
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
    is_whole, is_stub, is_outer = piece == np.arange(3)[:, None]
    helix, error = _measure(flying.take(source), is_stub, is_outer, detector, rng)
    tracks = FoundTracks(source, np.transpose(helix), np.transpose(error), used[source] & is_whole)
    return tracks.take(np.argsort(source, kind="stable"))


def _angle_to_nearest(flying: Flying, rows: Array) -> Array:
    """For each of `rows`, the angle to the nearest other one; pi for all other particles."""
    unit = geometry.direction(flying.momentum[rows])
    one, other = pairs_in_event(flying.event[rows], flying.event[rows])
    one, other = one[one != other], other[one != other]
    cosine = np.full(len(flying), -1.0)
    np.maximum.at(cosine, rows[one], geometry.dot(unit[one], unit[other]))
    return np.arccos(np.minimum(cosine, 1))


def _measure(
    flying: Flying, is_stub: Array, is_outer: Array, detector: Detector, rng: np.random.Generator
) -> tuple[Helix, Helix]:
    """The parameters, and the errors that the fit would claim."""
    count = len(flying.event)
    size, pt = geometry.momentum(flying.momentum), geometry.pt(flying.momentum)
    sine, zero = pt / size, np.zeros(count)
    omega, slope = flying.charge * CURVATURE_PER_GEV / pt, flying.momentum[:, Z] / pt
    at_origin = Helix(zero, geometry.phi(flying.momentum), omega, zero, slope)
    helix, _ = refer_to_origin(at_origin, flying.origin)

    # Errors grow with the distance from the beam to the first hit.
    first_hit = np.full(count, 13.0)
    first_hit[chance(detector.missing_hit, count, rng)] = 32
    no_vertex_hits = is_outer | chance(detector.missing_vertex_hits, count, rng)
    first_hit[no_vertex_hits] = rng.choice((58, 130, 400), no_vertex_hits.sum(), p=(0.2, 0.7, 0.1))
    radius = np.hypot(flying.origin[:, X], flying.origin[:, Y])
    lever = np.maximum(first_hit, 1.3 * radius) / 13
    scattering = detector.impact_scattering / (size * sine**1.5)
    spread = rng.lognormal(0, 0.22 if detector.is_pandora else 0.04, count)
    d0 = spread * np.hypot(
        detector.impact_floor * lever ** np.where(lever > 3, 1.1, 0.4), scattering * lever**0.9
    )
    d0 = np.where(is_stub, spread * rng.choice((0.045, 0.155), count, p=(0.35, 0.65)), d0)
    angle = np.hypot(0.078 * scattering, 5e-5)
    angle = np.where(is_stub, 0.006, angle)
    errors = {"d0": d0, "z0": 1.03 * d0 / sine, "phi": angle, "tan_lambda": angle / sine}

    in_tail = chance(detector.impact_tail, count, rng)
    stretch = np.where(in_tail, rng.lognormal(1.3, 0.8, count), 1.12 if detector.is_pandora else 1)
    pulls = rng.normal(size=(count, 4)) * (stretch * np.where(is_stub | is_outer, 1.4, 1))[:, None]
    misses = {name: pull * error for (name, error), pull in zip(errors.items(), pulls.T)}
    resolution = np.hypot(detector.pt_floor / np.sqrt(sine), detector.pt_slope * pt / sine)
    resolution *= np.where(flying.interacts | (radius > 100), rng.lognormal(1, 1.1, count), 1)
    blur = np.where(is_stub, _STUB_CURVATURE_ERROR * spread, resolution * np.abs(omega))
    misses["omega"] = blur * np.where(in_tail, stretch, 1) * rng.normal(size=count)
    # The CLD fit claims less than half of its real curvature error.
    errors["omega"] = blur * (0.42 if detector.is_pandora else 1)
    return Helix(*np.add(helix, Helix(**misses))), Helix(**errors)
