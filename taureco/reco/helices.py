"""Formulas on track helices, in EDM4hep's parameters."""

import numpy as np

from taureco.core.events import GEV_PER_TESLA_MM, USUAL_FIELD, Helix, X, Y, Z
from taureco.core.ragged import Array

_STRAIGHT = 1e-12  # 1/mm; stands in for a curvature of zero


def covariance_index(one: str, other: str) -> int:
    """Where EDM4hep's packed lower triangle holds the covariance of two track parameters."""
    column, row = sorted(map(Helix._fields.index, (one, other)))
    return row * (row + 1) // 2 + column


def transverse_momentum(omega: Array, field: Array | float = USUAL_FIELD) -> Array:
    """pT = c B / |omega|."""
    return GEV_PER_TESLA_MM * field / np.maximum(np.abs(omega), _STRAIGHT)


def tangent(helix: Helix) -> Array:
    """The direction at the closest approach to the z axis, with a transverse length of one."""
    return np.array([np.cos(helix.phi), np.sin(helix.phi), helix.tan_lambda]).T


def closest_point(helix: Helix) -> Array:
    """To the z axis."""
    return np.array([-helix.d0 * np.sin(helix.phi), helix.d0 * np.cos(helix.phi), helix.z0]).T


def refer_to_origin(helix: Helix, reference: Array) -> tuple[Helix, Array]:
    """The same helix at its closest approach to the z axis, and the transverse path to there.

    `helix` is given at its closest approach to `reference`.
    """
    d0, phi, omega, z0, tan_lambda = helix
    omega = np.where(omega == 0, _STRAIGHT, omega)
    # That point, as seen from the origin along and across the track.
    along = reference[:, X] * np.cos(phi) + reference[:, Y] * np.sin(phi)
    across = d0 - reference[:, X] * np.sin(phi) + reference[:, Y] * np.cos(phi)
    turn = np.arctan2(omega * along, 1 - omega * across)
    centre_distance = np.hypot(omega * along, 1 - omega * across)  # in radii
    new_d0 = (2 * across - omega * (along**2 + across**2)) / (1 + centre_distance)
    path = -turn / omega
    new_z0 = reference[:, Z] + z0 + path * tan_lambda
    return Helix(new_d0, phi + turn, omega, new_z0, tan_lambda), path
