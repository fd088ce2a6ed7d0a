"""How well two taus' directions fit their impact vectors and decay vertices."""

import numpy as np

from taureco.analysis.rows import Legs
from taureco.core.events import TAU_MASS, XYZ
from taureco.core.ragged import Array
from taureco.reco import geometry

TAU_PROPER_LENGTH = 0.087  # mm
_BEST_TRACK_ERROR = 0.003  # mm
_TAIL = 4  # degrees of freedom of the Student's t that stands for a Gaussian with outliers
_RIDGE = 1e-6  # keeps the fit solvable for a tau without a track


def robust(chi2: Array) -> Array:
    """-2 log(likelihood): about chi2 while that is small, and its logarithm far out."""
    return (_TAIL + 1) * np.log1p(chi2 / _TAIL)


class Flights:
    """Seen from the primary vertex, each tau's decay is at r = shift + t cτ p/m + noise.

    The vertex's shift is common to both, and large along the beam in a tau pair event. t is the
    tau's age in lifetimes. A lone track says nothing about r along itself; a decay vertex does.
    """

    def __init__(self, one: Legs, other: Legs) -> None:
        (place, weight), (other_place, other_weight) = _decay_point(one), _decay_point(other)
        own = np.zeros((len(one), 6, 6))
        own[:, :3, :3], own[:, 3:, 3:] = weight, other_weight
        # Woodbury's identity adds the vertex's covariance S S' to both points at once.
        shift = np.tile(np.eye(3), (2, 1)) * one.vertex_error[:, None]  # S: [pairs, 6, 3]
        pulled = own @ shift
        inner = np.eye(3) + shift.transpose(0, 2, 1) @ pulled
        self._weight = own - pulled @ np.linalg.solve(inner, pulled.transpose(0, 2, 1))
        places = np.hstack([place, other_place])
        self._pull = _times(self._weight, places)
        self._chi2_at_rest = np.einsum("ni,ni->n", places, self._pull)

    def cost(self, one: Array, other: Array) -> Array:
        """-2 log(likelihood) of these tau momenta, with the ages t ≥ 0 fitted under exp(-t)."""
        u, v = (p4[:, XYZ] * (TAU_PROPER_LENGTH / TAU_MASS) for p4 in (one, other))
        # chi2 = chi2 at rest - 2 (pull_u s + pull_v t) + uu s² + 2 uv s t + vv t²
        weighted_u = _times(self._weight[:, :, :3], u)
        uu, uv = geometry.dot(u, weighted_u) + _RIDGE, geometry.dot(v, weighted_u[:, 3:])
        vv = geometry.dot(v, _times(self._weight[:, 3:, 3:], v)) + _RIDGE
        pull_u, pull_v = geometry.dot(u, self._pull), geometry.dot(v, self._pull[:, 3:])

        # The best ages are either both free, or one of them is zero.
        a, b, zero, determinant = pull_u - 1, pull_v - 1, np.zeros(len(u)), uu * vv - uv**2
        s = np.maximum([(a * vv - b * uv) / determinant, a / uu, zero], 0)
        t = np.maximum([(b * uu - a * uv) / determinant, zero, b / vv], 0)
        chi2 = self._chi2_at_rest + s * (uu * s + 2 * (uv * t - pull_u)) + t * (vv * t - 2 * pull_v)
        fitted = (robust(np.maximum(chi2, 0)) + 2 * (s + t)).min(axis=0)
        return fitted + np.log((uu + 1) * (vv + 1) - uv**2)  # Occam's factor for the ages


def _times(matrices: Array, vectors: Array) -> Array:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _decay_point(legs: Legs) -> tuple[Array, Array]:
    """The decay vertex, or else a point of the leading track; and its inverse covariance."""
    has_vertex = legs.flight_error > 0
    # The impact's error includes the primary vertex's, which `Flights` adds itself.
    of_vertex = np.square(geometry.direction(legs.impact) * legs.vertex_error).sum(axis=1)
    lowest = np.minimum(legs.impact_error, _BEST_TRACK_ERROR)
    across = _inverse(np.maximum(legs.impact_error**2 - of_vertex, lowest**2))
    axis = geometry.direction(np.where(has_vertex[:, None], legs.charged, legs.leading))
    along = axis[:, :, None] * axis[:, None, :]
    weight = (np.eye(3) - along) * across + along * _inverse(legs.flight_error**2)
    return np.where(has_vertex[:, None], legs.flight, legs.impact), weight


def _inverse(variance: Array) -> Array:
    """A variance of zero stands for no measurement."""
    return 1 / np.where(variance > 0, variance, np.inf)[:, None, None]
