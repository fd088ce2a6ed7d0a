"""Formulas on rows of (px, py, pz, E)."""

import numpy as np

from taureco.core.events import ENERGY, XYZ, X, Y, Z
from taureco.core.ragged import Array

TINY = 1e-12


def dot(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->i", a[:, XYZ], b[:, XYZ])


def momentum(p4: Array) -> Array:
    return np.sqrt(dot(p4, p4))


def direction(p4: Array) -> Array:
    return p4[:, XYZ] / np.maximum(momentum(p4), TINY)[:, None]


def pt(p4: Array) -> Array:
    return np.maximum(np.hypot(p4[:, X], p4[:, Y]), TINY)


def phi(p4: Array) -> Array:
    return np.arctan2(p4[:, Y], p4[:, X])


def theta(p4: Array) -> Array:
    return np.arctan2(pt(p4), p4[:, Z])


def eta(p4: Array) -> Array:
    return np.arcsinh(p4[:, Z] / pt(p4))


def mass(p4: Array) -> Array:
    return np.sqrt(np.maximum(p4[:, ENERGY] ** 2 - dot(p4, p4), 0))


def wrapped(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def delta_r(a: Array, b: Array) -> Array:
    """The distance in eta and phi."""
    return np.hypot(eta(a) - eta(b), wrapped(phi(a) - phi(b)))


def with_mass(momenta: Array, rest_mass: Array | float) -> Array:
    p4 = np.empty((len(momenta), 4))
    p4[:, XYZ], p4[:, ENERGY] = momenta[:, XYZ], np.sqrt(dot(momenta, momenta) + rest_mass**2)
    return p4


def from_pt_eta_phi(transverse: Array, pseudorapidity: Array, azimuth: Array) -> Array:
    return (transverse * np.array([np.cos(azimuth), np.sin(azimuth), np.sinh(pseudorapidity)])).T


def local_axes(p4: Array) -> Array:
    """Per row, the unit vectors along rising theta, rising phi and the momentum."""
    polar, azimuth = theta(p4), phi(p4)
    sin, cos, sin_phi, cos_phi = np.sin(polar), np.cos(polar), np.sin(azimuth), np.cos(azimuth)
    axes = [cos * cos_phi, cos * sin_phi, -sin, -sin_phi, cos_phi, 0 * sin]
    return np.array([*axes, sin * cos_phi, sin * sin_phi, cos]).T.reshape(-1, 3, 3)


# A cylinder through the shower maxima in the calorimeters of CLD and IDEA, in mm.
CALORIMETER_RADIUS, CALORIMETER_HALF_LENGTH = 2230.0, 2380.0


def distance_to_calorimeter(unit: Array) -> Array:
    barrel = np.hypot(unit[:, X], unit[:, Y]) / CALORIMETER_RADIUS
    return 1 / np.maximum(barrel, np.abs(unit[:, Z]) / CALORIMETER_HALF_LENGTH)


def bend_to_calorimeter(curvature: Array, p4: Array) -> Array:
    """How far a track's azimuth at the calorimeter is from its azimuth at the vertex."""
    barrel = np.arcsin(np.minimum(np.abs(curvature) * (CALORIMETER_RADIUS / 2), 1))
    endcap = np.abs(curvature) * (CALORIMETER_HALF_LENGTH / 2) * pt(p4) / (np.abs(p4[:, Z]) + TINY)
    return np.copysign(np.minimum(barrel, endcap), -curvature)
