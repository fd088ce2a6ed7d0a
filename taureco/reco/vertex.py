"""The primary vertex of each event, from its tracks and a beam-spot prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from taureco.core.events import Tracks
from taureco.core.ragged import Array
from taureco.reco.jet_definition import BeamSpot

# An event with few tracks is likely a tau pair, whose tracks all miss the vertex by about this.
_TAU_MISS = 0.09
_FEW_TRACKS = 9
# Outliers lose weight like 1 / (1 + chi2 / scale), with a scale that shrinks at each step.
_ANNEALING = (2000.0, 40.0, 6.0)

# The terms of a quadratic form: xx, xy, xz, yy, yz, zz, x, y, z, 1.
_ROW, _COLUMN = np.array([[0, 0, 0, 1, 1, 2, 0, 1, 2, 3], [0, 1, 2, 1, 2, 2, 3, 3, 3, 3]])
_TWICE = np.where(_ROW == _COLUMN, 1, 2)[:, None, None]
_LINEAR = slice(6, 9)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
_COFACTORS = np.array(
    [[3, 5, 4, 4], [2, 4, 1, 5], [1, 4, 2, 3], [0, 5, 2, 2], [1, 2, 0, 4], [0, 3, 1, 1]]
).T


@dataclass
class Vertices:
    position: Array
    covariance: Array


def track_planes(helix: Array) -> Array:
    """Per track, the two rows whose product with (x, y, z, 1) is d0 and z0 from that point.

    The track is taken as straight: 1 mm from the axis, a 100 MeV track is off by 3 micrometres.
    """
    sin, cos, slope = np.sin(helix[:, 1]), np.cos(helix[:, 1]), helix[:, 4]
    planes = np.zeros((len(helix), 2, 4))
    planes[:, 0, 0], planes[:, 0, 1] = sin, -cos
    planes[:, 1, 0], planes[:, 1, 1], planes[:, 1, 2] = slope * cos, slope * sin, -1
    planes[:, :, 3] = helix[:, ::3]
    return planes


@cache
def _priors(beam_spots: tuple[BeamSpot, ...]) -> tuple[Array, Array]:
    """Each prior's chi2 as a quadratic form in (x, y, z, 1), and the log of its volume."""
    sizes = np.array([spot.size for spot in beam_spots])
    rows = np.array([np.column_stack([np.eye(3), np.negative(s.centre)]) for s in beam_spots])
    rows /= sizes[:, :, None]
    forms = rows.transpose(0, 2, 1) @ rows
    return forms[:, _ROW, _COLUMN].T[:, :, None], 2 * np.log(sizes).sum(axis=1, keepdims=True)


def fit_vertices(
    tracks: Tracks, planes: Array, events: int, beam_spots: Sequence[BeamSpot]
) -> Vertices:
    """A robust fit under each beam spot at once; the one with the best evidence is kept."""
    prior, log_volume = _priors(tuple(beam_spots))
    good = np.flatnonzero(tracks.error[:, 0] > 0)
    event, helix = tracks.event[good], tracks.helix[good]
    miss = _TAU_MISS / (1 + (np.bincount(event)[event] / _FEW_TRACKS) ** 4)
    variance = tracks.error[good, :2] ** 2 + miss[:, None] ** 2
    variance[:, 1] += (miss * helix[:, 4]) ** 2
    planes = planes[good] / np.sqrt(variance)[:, :, None]
    # A track's chi2 is a quadratic form in (x, y, z, 1). Arrays have its ten terms first, then
    # the beam spots, and tracks or events last, which is the order in which numpy is fast.
    by_term = np.ascontiguousarray(planes.T)
    forms = (by_term[_ROW] * by_term[_COLUMN]).sum(axis=1)[:, None]

    starts = np.flatnonzero(np.diff(event, prepend=-1))
    fitted, counts = event[starts], np.diff(starts, append=len(event))
    weight = 1 / (1 + helix[:, 0] ** 2) ** 2  # to start with, trust tracks near the beam
    point = np.ones((4, len(beam_spots), events))
    tracks_form = np.zeros((len(_ROW), len(beam_spots), events))
    for scale in (*_ANNEALING, _ANNEALING[-1]):
        tracks_form[:, :, fitted] = np.add.reduceat(weight * forms, starts, axis=2)
        form = tracks_form + prior
        covariance, determinant = _inverse(form)
        point[:3] = -(covariance * form[_LINEAR]).sum(axis=1)
        pulls = np.einsum("ikt,ist->kst", by_term, point[:, :, fitted].repeat(counts, axis=2))
        weight = scale / (scale + pulls[0] ** 2 + pulls[1] ** 2)

    cost = (
        (prior * point[_ROW] * point[_COLUMN] * _TWICE).sum(axis=0)
        + np.log(determinant)
        + log_volume
    )
    cost[:, fitted] -= _ANNEALING[-1] * np.add.reduceat(np.log(weight), starts, axis=1)
    best, every = cost.argmin(axis=0), np.arange(events)
    return Vertices(point[:3, best, every].T, covariance[:, :, best, every].T)


def _inverse(form: Array) -> tuple[Array, Array]:
    """Of the forms' 3 x 3 parts, by cofactors; and their determinants."""
    factors = form[_COFACTORS]
    cofactors = factors[0] * factors[1] - factors[2] * factors[3]
    determinant = (form[:3] * cofactors[:3]).sum(axis=0)
    return (cofactors / determinant)[_SYMMETRIC], determinant


def given_vertices(given: Array, fitted: Vertices) -> tuple[Vertices, int]:
    """The input's own vertices, the fitted ones where it has none, and how many those are."""
    usable = np.abs(given).max(axis=1) < 1e6
    covariance = np.abs(given[:, 3:, None]) * np.eye(3)
    position = np.where(usable[:, None], given[:, :3], fitted.position)
    covariance = np.where(usable[:, None, None], covariance, fitted.covariance)
    return Vertices(position, covariance), int(np.count_nonzero(~usable))
