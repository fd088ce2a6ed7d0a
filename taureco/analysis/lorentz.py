"""Four-vector algebra on rows of (px, py, pz, E)."""

import numpy as np

from taureco.core.events import ENERGY, XYZ
from taureco.core.ragged import Array
from taureco.reco import geometry

_PARITY = np.array([-1, -1, -1, 1])


def product(a: Array, b: Array) -> Array:
    """Minkowski's, with the signs (+, -, -, -). Complex rows are not conjugated."""
    return (a * b) @ _PARITY


def to_rest_frame(p4: Array, system: Array) -> Array:
    mass = geometry.mass(system)
    energy = product(p4, system) / mass
    shift = (p4[:, ENERGY] + energy) / (system[:, ENERGY] + mass)
    return np.column_stack([p4[:, XYZ] - shift[:, None] * system[:, XYZ], energy])


def from_rest_frame(p4: Array, system: Array) -> Array:
    return to_rest_frame(p4, system * _PARITY)


def spacelike(vectors: Array) -> Array:
    """Three-vectors as four-vectors without a time component."""
    return np.column_stack([vectors, np.zeros(len(vectors))])


def transverse_to(p4: Array, system: Array) -> Array:
    """The part whose product with `system` is zero."""
    return p4 - system * (product(p4, system) / product(system, system))[:, None]
