"""Per-token quantities that several features share, each computed at most once."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from taureco.core.events import X, Y
from taureco.core.ragged import Array
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets

T = TypeVar("T")


class once(Generic[T]):
    """`functools.cached_property`, without the lock that makes threads queue before Python 3.12."""

    def __init__(self, compute: Callable[["Quantities"], T]) -> None:
        self._compute = compute

    def __get__(self, instance: "Quantities", _: type) -> T:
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
        return self.momentum / self.jets.energy[self.owner]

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
    def x(self) -> Array:
        """The angle from the jet's axis, along its frame's x."""
        return self.local[:, X] / self.momentum

    @once
    def y(self) -> Array:
        return self.local[:, Y] / self.momentum

    @once
    def angle(self) -> Array:
        return np.hypot(self.x, self.y)

    @once
    def leading_charge(self) -> Array:
        return self.frame.charge[self.owner]

    @once
    def sine(self) -> Array:
        return self.pt / self.momentum

    @once
    def calorimeter_y(self) -> Array:
        bend = geometry.bend_to_calorimeter(self.tokens.curvature, self.tokens.p4)
        return self.y + bend * self.sine * self.leading_charge

    @once
    def has_track(self) -> Array:
        return self.tokens.has_track

    @once
    def dxy(self) -> Array:
        """Zero without a track."""
        return np.where(self.has_track, self.tokens.dxy, 0)

    @once
    def dz(self) -> Array:
        return np.where(self.has_track, self.tokens.dz, 0)

    @once
    def dxy_error(self) -> Array:
        return np.fmax(self.tokens.dxy_error, 1e-9)

    @once
    def dz_error(self) -> Array:
        return np.fmax(self.tokens.dz_error, 1e-9)

    @once
    def impact_x(self) -> Array:
        """The track's offset from the vertex, along the jet frame's x."""
        return -self.dz * self.sine * self.frame.side[self.owner]

    @once
    def impact_y(self) -> Array:
        return self.dxy * self.leading_charge

    @once
    def signed_dxy(self) -> Array:
        return np.abs(self.dxy) * _lifetime_sign(self.impact_y, self.y)

    @once
    def signed_dz(self) -> Array:
        return np.abs(self.dz) * _lifetime_sign(self.impact_x, self.x)

    @once
    def has_cluster(self) -> Array:
        return (self.tokens.cluster_energy > 0) & (self.tokens.charge != 0)

    @once
    def cluster_energy(self) -> Array:
        """A charged particle's calorimeter energy; its momentum if it has none."""
        return np.where(self.has_cluster, self.tokens.cluster_energy, self.momentum)

    @once
    def ecal_share(self) -> Array:
        """Zero if unknown."""
        return np.fmax(self.tokens.ecal_share, 0)


def _lifetime_sign(offset: Array, angle: Array) -> Array:
    """+1 if the track crosses the jet axis ahead of the vertex, or is on it."""
    return np.where(offset * np.where(np.abs(angle) > 1e-6, angle, 0) <= 0, 1, -1)
