"""A jet's own frame, in which the detector's symmetries are taken out.

z is the jet axis. x points away from the nearer end of the beam, and y against the bending of the
leading track. Rotations about the beam, mirroring along it, and charge conjugation
with mirroring in phi therefore leave all coordinates unchanged.
"""

from dataclasses import dataclass

import numpy as np

from taureco.core.events import XYZ, X, Y, Z
from taureco.core.ragged import Array, best_by, lookup
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.tokens import Role


@dataclass
class JetFrame:
    axes: Array  # per jet, its x, y and z as rows
    leading: Array  # token of the hardest charged constituent, else of an unused track, or -1
    charge: Array  # of that token; +1 without one
    side: Array  # the sign of the jet's pz

    @classmethod
    def of(cls, jets: Jets) -> "JetFrame":
        tokens = jets.tokens
        rows = np.flatnonzero((tokens.charge != 0) & (tokens.role != Role.NEARBY))
        merit = tokens.energy[rows] + 1e9 * (tokens.role[rows] == Role.CONSTITUENT)
        leading = best_by(jets.owner[rows], rows, merit, len(jets))
        charge, side = lookup(tokens.charge, leading, 1), np.copysign(1, jets.p4[:, Z])
        axes = geometry.local_axes(jets.p4)
        axes[:, X] *= side[:, None]
        axes[:, Y] *= charge[:, None]
        return cls(axes, leading, charge, side)

    def inward(self, vectors: Array, jet: Array | slice = slice(None)) -> Array:
        return np.einsum("nij,nj->ni", self.axes[jet], vectors[:, XYZ])

    def outward(self, vectors: Array) -> Array:
        return np.einsum("nij,ni->nj", self.axes, vectors)
