"""What a tau's tracks say about its flight: the impact vector, and the decay vertex."""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import XYZ, Helix, Tracks, Vertices
from taureco.core.ragged import (
    Array,
    Table,
    best_by,
    lookup,
    mask_of,
    members,
    offsets_from_owners,
    sum_by,
)
from taureco.reco import geometry
from taureco.reco.helices import closest_point, covariance_index, tangent
from taureco.reco.vertex import CONSTANT, track_planes

_FEWEST_TRACKS = 2
_POOR_FIT = 3.5  # chi2 / ndf
_UNPACK = np.array([[covariance_index(a, b) for a in Helix._fields] for b in Helix._fields])
_ITERATIONS, _RIDGE = 3, 1e-12
_LOOSE_PRIOR = 100.0  # mm around the primary vertex; it keeps parallel tracks from diverging


@dataclass
class DecayVertices(Table):
    tau: Array  # sorted
    position: Array
    covariance: Array
    chi2: Array
    ndf: Array


def variance_along(covariance: Array, unit: Array) -> Array:
    return np.einsum("ni,nij,nj->n", unit, covariance, unit)


def impact_vectors(tracks: Tracks, rows: Array, vertices: Vertices) -> tuple[Array, Array]:
    """From each vertex to the nearest point of its track, and the error of that length. Both are
    zero without a usable track."""
    vectors, errors = np.zeros((len(rows), 3)), np.zeros(len(rows))
    usable = np.flatnonzero(lookup(tracks.has_errors, rows, False))
    own = tracks.take(rows[usable])
    along = geometry.direction(tangent(own.helix))
    apart = closest_point(own.helix) - vertices.position[usable]
    vectors[usable] = apart - along * geometry.dot(apart, along)[:, None]
    # d0 moves the track sideways, and z0 along the beam.
    x, y, z = (unit := geometry.direction(vectors[usable])).T
    sideways = y * np.cos(own.phi) - x * np.sin(own.phi)
    of_track = (sideways * own.d0_error) ** 2 + (z * own.z0_error) ** 2
    errors[usable] = np.sqrt(of_track + variance_along(vertices.covariance[usable], unit))
    return vectors, errors


def fit_decay_vertices(tracks: Tracks, tau: Array, rows: Array, primary: Array) -> DecayVertices:
    """For each tau with two or more usable tracks. `tau` is sorted, and gives the tau of each of
    the tracks' `rows`; `primary` has each tau's primary vertex.

    Where the tracks do not meet, the one that spoils the fit most is left out. If the others do
    not meet either, the covariance grows with the chi2.
    """
    usable = lookup(tracks.has_errors, rows, False)
    tau, rows = tau[usable], rows[usable]
    found = _least_squares(tracks, tau, rows, primary)
    poor = np.flatnonzero((found.chi2 > _POOR_FIT * found.ndf) & (found.ndf > 1))
    if len(poor):
        offsets = offsets_from_owners(tau, len(primary))
        place, left_out = members(offsets, found.tau[poor])
        attempt, kept = members(offsets, tau[left_out])
        attempt, kept = attempt[kept != left_out[attempt]], kept[kept != left_out[attempt]]
        again = _least_squares(tracks, attempt, rows[kept], primary[tau[left_out]])
        best = best_by(place[again.tau], np.arange(len(again)), -again.chi2, len(poor))
        for name in ("position", "covariance", "chi2", "ndf"):
            getattr(found, name)[poor[best >= 0]] = getattr(again, name)[best[best >= 0]]
    found.covariance *= np.maximum(found.chi2 / (_POOR_FIT * found.ndf), 1)[:, None, None]
    return found


def _least_squares(tracks: Tracks, tau: Array, rows: Array, primary: Array) -> DecayVertices:
    """At a transverse path s from its closest approach, a track misses the vertex v by

        r = (d0 - omega s^2 / 2 + v_x sin(phi) - v_y cos(phi),  z0 + s tan(lambda) - v_z),

    and chi2 is the sum of r' (J C J')^-1 r, with C the track's covariance and J = dr/d(helix).
    """
    usable = (np.bincount(tau, minlength=len(primary)) >= _FEWEST_TRACKS)[tau]
    taus = np.flatnonzero(mask_of(tau[usable], len(primary)))
    if not len(taus):
        return DecayVertices(taus, np.empty((0, 3)), np.empty((0, 3, 3)), np.empty(0), taus)
    own, fit = tracks.take(rows[usable]), taus.searchsorted(tau[usable])
    planes, covariance = track_planes(own.helix), own.covariance[:, _UNPACK].astype(np.float64)
    straight, forward = planes[:, :, XYZ], tangent(own.helix) * (1, 1, 0)
    position, prior = primary[taus], np.eye(3) / _LOOSE_PRIOR**2
    for _ in range(_ITERATIONS):
        path = geometry.dot(position[fit], forward)
        turn = np.outer(own.omega * path, (1, 0))  # it moves only the first of the two misses
        miss = (straight @ position[fit, :, None])[..., 0] + planes[:, :, CONSTANT]
        miss -= turn * path[:, None] / 2
        slopes = straight - turn[:, :, None] * forward[:, None, :]  # dr/dv
        weight = _inverse_miss_covariance(covariance, path + own.covariance_path)  # [tracks, 2, 2]
        weighted = slopes.transpose(0, 2, 1) @ weight  # [tracks, 3, 2]
        information = sum_by(fit, (weighted @ slopes).reshape(-1, 9), len(taus)).reshape(-1, 3, 3)
        pull = sum_by(fit, (weighted @ miss[..., None])[..., 0], len(taus))
        ridge = _RIDGE * information * np.eye(3)  # absurd errors must not round the prior away
        vertex_covariance = np.linalg.inv(information + prior + ridge)
        pull += (position - primary[taus]) @ prior
        step = -(vertex_covariance @ pull[..., None])
        position = position + step[..., 0]
    miss += (slopes @ step[fit])[..., 0]
    chi2 = sum_by(fit, variance_along(weight, miss), len(taus))
    found = DecayVertices(taus, position, vertex_covariance, chi2, 2 * np.bincount(fit) - 3)
    return found.take(np.isfinite(chi2) & (np.linalg.det(vertex_covariance) > 0))


def _inverse_miss_covariance(covariance: Array, path: Array) -> Array:
    zero, one = np.zeros(len(path)), np.ones(len(path))
    sideways = Helix(d0=one, phi=path, omega=-(path**2) / 2, z0=zero, tan_lambda=zero)
    along_beam = Helix(d0=zero, phi=zero, omega=zero, z0=one, tan_lambda=path)
    jacobian = np.array([sideways, along_beam]).transpose(2, 0, 1)
    (a, b), (_, d) = np.nan_to_num(jacobian @ covariance @ jacobian.transpose(0, 2, 1)).T
    determinant = a * d - b * b
    is_sound = (a > 0) & (determinant > 0)  # rounding can spoil a stored covariance
    return (np.array([[d, -b], [-b, a]]) * is_sound / np.where(is_sound, determinant, 1)).T
