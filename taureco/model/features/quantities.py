"""Per-token quantities that several features share, each computed at most once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from taureco.core.ragged import Array
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets

T = TypeVar("T")


class once(Generic[T]):
    """`functools.cached_property`, without the lock that makes threads queue before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _: type) -> T:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


class Quantities:
    def __init__(self, jets: Jets, frame: JetFrame) -> None:
        self.jets, self.frame = jets, frame
        self.tokens, self.owner = jets.tokens, jets.owner

    @once
    def pt(self) -> Array:
        return geometry.pt(self.tokens.p4)

    @once
    def momentum(self) -> Array:
        return geometry.momentum(self.tokens.p4)

    @once
    def fraction(self) -> Array:
        return self.momentum / self.jets.p4[self.owner, 3]

    @once
    def delta_eta(self) -> Array:
        return geometry.eta(self.tokens.p4) - geometry.eta(self.jets.p4)[self.owner]

    @once
    def delta_phi(self) -> Array:
        jet_phi = geometry.phi(self.jets.p4)[self.owner]
        return geometry.wrapped(geometry.phi(self.tokens.p4) - jet_phi)

    @once
    def local(self) -> Array:
        """The momentum in the jet's frame."""
        return self.frame.inward(self.tokens.p4, self.owner)

    @once
    def angles(self) -> Array:
        return self.local[:, :2] / self.momentum[:, None]

    @once
    def angle(self) -> Array:
        return np.hypot(self.angles[:, 0], self.angles[:, 1])

    @once
    def leading_charge(self) -> Array:
        return self.frame.charge[self.owner]

    @once
    def sine(self) -> Array:
        return self.pt / self.momentum

    @once
    def calorimeter_y(self) -> Array:
        bend = geometry.bend_to_calorimeter(self.tokens.curvature, self.tokens.p4)
        return self.angles[:, 1] + bend * self.sine * self.leading_charge

    @once
    def has_track(self) -> Array:
        return self.tokens.impact[:, 2] >= 0

    @once
    def impact(self) -> Array:
        """dxy and dz; zero without a track."""
        return np.where(self.has_track[:, None], self.tokens.impact[:, :2], 0)

    @once
    def impact_error(self) -> Array:
        return np.fmax(self.tokens.impact[:, 2:], 1e-9)

    @once
    def local_impact(self) -> Array:
        """The track's offset from the vertex along the jet frame's x and y."""
        along_x = -self.impact[:, 1] * self.sine * self.frame.side[self.owner]
        return np.array([along_x, self.impact[:, 0] * self.leading_charge]).T

    @once
    def lifetime_sign(self) -> Array:
        """For dxy and dz: +1 if the track crosses the jet axis ahead of the vertex, or is on it."""
        ahead = self.local_impact * np.where(np.abs(self.angles) > 1e-6, self.angles, 0) <= 0
        return np.where(ahead, 1, -1)[:, ::-1]

    @once
    def has_cluster(self) -> Array:
        return (self.tokens.cluster[:, 0] > 0) & (self.tokens.charge != 0)

    @once
    def cluster_energy(self) -> Array:
        """A charged particle's calorimeter energy; its momentum if it has none."""
        return np.where(self.has_cluster, self.tokens.cluster[:, 0], self.momentum)
