"""The primary vertex of each event, from its tracks and a beam-spot prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from taureco.events import Tracks
from taureco.ragged import Array, sum_by
from taureco.reco.definitions import BeamSpot

# An event with few tracks is likely a tau pair, whose tracks all miss the vertex by about this.
_TAU_MISS = 0.09
_FEW_TRACKS = 9
# Outliers lose weight like 1 / (1 + chi2 / scale), with a scale that shrinks at each step.
_ANNEALING = (2000.0, 40.0, 6.0)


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
    return rows.transpose(0, 2, 1) @ rows, 2 * np.log(sizes).sum(axis=1)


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
    forms = (planes.transpose(0, 2, 1) @ planes).reshape(-1, 1, 16)

    starts = np.flatnonzero(np.diff(event, prepend=-1))
    fitted = event[starts]
    weight = 1 / (1 + helix[:, :1] ** 2) ** 2  # to start with, trust tracks near the beam
    point = np.ones((events, len(prior), 4))
    tracks_form = np.zeros((events, len(prior), 4, 4))
    for scale in (*_ANNEALING, _ANNEALING[-1]):
        summed = np.add.reduceat(weight[:, :, None] * forms, starts)
        tracks_form[fitted] = summed.reshape(-1, weight.shape[1], 4, 4)
        form = tracks_form + prior
        point[:, :, :3] = -np.linalg.solve(form[:, :, :3, :3], form[:, :, :3, 3:])[..., 0]
        pulls = point[event] @ planes.transpose(0, 2, 1)
        weight = scale / (scale + pulls[:, :, 0] ** 2 + pulls[:, :, 1] ** 2)

    information = form[:, :, :3, :3]
    cost = sum_by(event, -_ANNEALING[-1] * np.log(weight), events)
    cost += np.einsum("ehi,hij,ehj->eh", point, prior, point)
    cost += np.log(np.linalg.det(information)) + log_volume
    best = np.arange(events), cost.argmin(axis=1)
    return Vertices(point[best][:, :3], np.linalg.inv(information[best]))


def given_vertices(given: Array, fitted: Vertices) -> tuple[Vertices, int]:
    """The input's own vertices, the fitted ones where it has none, and how many those are."""
    usable = (np.abs(given) < 1e6).all(axis=1)
    covariance = np.abs(given[:, 3:, None]) * np.eye(3)
    position = np.where(usable[:, None], given[:, :3], fitted.position)
    covariance = np.where(usable[:, None, None], covariance, fitted.covariance)
    return Vertices(position, covariance), int(np.count_nonzero(~usable))
