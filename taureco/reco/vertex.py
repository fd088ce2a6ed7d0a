"""The primary vertex of each event, from its tracks and a beam-spot prior.

A straight track's d0 and z0, seen from a point v = (x, y, z, 1), are linear in v. So its chi2 is
a quadratic form v' F v, as is the beam spot's. The fit minimises

    v' (F_beam + sum of w * F_track) v,    with w = s / (s + chi2_track),

and repeats that with new weights w and a shrinking scale s, so that outliers fade.
"""

from collections.abc import Sequence
from functools import cache
from typing import Final

import numpy as np

from taureco.core.events import XYZ, Helix, Tracks, Vertices, X, Y, Z
from taureco.core.ragged import Array
from taureco.reco.jet_definition import BeamSpot

CONSTANT: Final = 3  # the place of the 1 in (x, y, z, 1)
_D0, _Z0 = 0, 1  # a track's two planes

# An event with few tracks is likely a tau pair, whose tracks all miss the vertex by about this.
_TAU_MISS = 0.09
_FEW_TRACKS = 9
_SCALES = (2000.0, 40.0, 6.0, 6.0)
_LARGEST_VALUE = 1e6

# A symmetric form is held as its ten distinct terms.
_TERMS = ("xx", "xy", "xz", "yy", "yz", "zz", "x1", "y1", "z1", "11")
_ROW, _COLUMN = np.array([["xyz1".index(axis) for axis in term] for term in _TERMS]).T
_MULTIPLICITY = np.where(_ROW == _COLUMN, 1, 2)[:, None, None]


def _terms(*lines: str) -> Array:
    return np.array([[_TERMS.index(term) for term in line.split()] for line in lines])


_MATRIX = _terms("xx xy xz", "xy yy yz", "xz yz zz")
_FIRST_ROW, _LINEAR = slice(0, 3), slice(6, 9)  # xx, xy, xz; and x1, y1, z1
# The cofactor of each of the first six terms is a * b - c * d.
_COFACTORS = _terms(
    "yy zz yz yz", "xz yz xy zz", "xy yz xz yy", "xx zz xz xz", "xy xz xx yz", "xx yy xy xy"
).T


def track_planes(helix: Helix) -> Array:
    """[tracks, 2, 4]: the two rows whose product with (x, y, z, 1) is d0 and z0 from that point.

    The track is taken as straight: 1 mm from the axis, a 100 MeV track is off by 3 micrometres.
    """
    sin, cos, slope = np.sin(helix.phi), np.cos(helix.phi), helix.tan_lambda
    planes = np.zeros((len(sin), 2, 4))
    d0, z0 = planes[:, _D0].T, planes[:, _Z0].T
    d0[X], d0[Y], d0[CONSTANT] = sin, -cos, helix.d0
    z0[X], z0[Y], z0[Z], z0[CONSTANT] = slope * cos, slope * sin, -1, helix.z0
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
    tracks: Tracks,
    planes: Array,
    chosen: Array,
    events: int,
    beam_spots: Sequence[BeamSpot],
    are_prompt: bool = False,
) -> Vertices:
    """Fit the `chosen` tracks under each beam spot at once, and keep the likeliest result."""
    prior, log_volume = _priors(tuple(beam_spots))
    good = np.flatnonzero(chosen & tracks.has_errors)
    event = tracks.event[good]
    miss = (not are_prompt) * _TAU_MISS / (1 + (np.bincount(event)[event] / _FEW_TRACKS) ** 4)
    d0_variance = tracks.d0_error[good] ** 2 + miss**2
    z0_variance = tracks.z0_error[good] ** 2 + miss**2 + (miss * tracks.tan_lambda[good]) ** 2
    # Tracks or events come last in every array, which is the order in which numpy is fast.
    pull_planes = planes[good].T / np.sqrt([d0_variance, z0_variance])  # [4, 2, tracks]
    pull_planes = np.ascontiguousarray(pull_planes)
    forms = (pull_planes[_ROW] * pull_planes[_COLUMN]).sum(axis=1)[:, None]  # [terms, 1, tracks]

    starts = np.flatnonzero(np.diff(event, prepend=-1))
    fitted, counts = event[starts], np.diff(starts, append=len(event))
    weight = 1 / (1 + tracks.d0[good] ** 2) ** 2  # to start with, trust tracks near the beam
    point = np.ones((4, len(beam_spots), events))
    tracks_form = np.zeros((len(_TERMS), len(beam_spots), events))
    for scale in _SCALES:
        tracks_form[:, :, fitted] = np.add.reduceat(weight * forms, starts, axis=2)
        form = tracks_form + prior
        covariance, determinant = _inverse(form)
        point[XYZ] = -(covariance * form[_LINEAR]).sum(axis=1)
        pulls = np.einsum("ikt,ist->kst", pull_planes, point[:, :, fitted].repeat(counts, axis=2))
        weight = scale / (scale + pulls[_D0] ** 2 + pulls[_Z0] ** 2)  # [beam spots, tracks]

    # -2 log of the evidence: the prior's chi2, Occam's factor, and the tracks' robust chi2.
    cost = (
        (prior * point[_ROW] * point[_COLUMN] * _MULTIPLICITY).sum(axis=0)
        + np.log(determinant)
        + log_volume
    )
    cost[:, fitted] -= _SCALES[-1] * np.add.reduceat(np.log(weight), starts, axis=1)
    best, every = cost.argmin(axis=0), np.arange(events)
    return Vertices(point[XYZ, best, every].T, covariance[:, :, best, every].T)


def _inverse(form: Array) -> tuple[Array, Array]:
    """Of the forms' 3 x 3 parts, by cofactors; and their determinants."""
    a, b, c, d = form[_COFACTORS]
    cofactors = a * b - c * d
    determinant = (form[_FIRST_ROW] * cofactors[_FIRST_ROW]).sum(axis=0)
    return (cofactors / determinant)[_MATRIX], determinant


def given_vertices(given: Vertices, fitted: Vertices) -> tuple[Vertices, int]:
    """The input's own vertices, the fitted ones where it has none, and how many those are."""
    largest = np.maximum(np.abs(given.position).max(axis=1), given.covariance.max(axis=(1, 2)))
    usable = largest < _LARGEST_VALUE
    position = np.where(usable[:, None], given.position, fitted.position)
    covariance = np.where(usable[:, None, None], given.covariance, fitted.covariance)
    return Vertices(position, covariance), int(np.count_nonzero(~usable))
