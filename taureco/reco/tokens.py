"""`Tokens`: the particles and unused tracks that a model sees."""

from dataclasses import dataclass, fields
from typing import Final

import numpy as np

from taureco.core.events import ENERGY
from taureco.core.ragged import Array, Table

IMPACT_COLUMNS = ("dxy", "dz", "dxy_error", "dz_error")


class Role:
    """Why a token is listed with a jet."""

    CONSTITUENT: Final = 0
    UNUSED_TRACK: Final = 1
    NEARBY: Final = 2


class Origin:
    """What a token really is to its jet's true tau."""

    UNKNOWN: Final = -1
    FOREIGN: Final = 0
    OWN: Final = 1  # a decay product, or something that one made in the detector
    PRONG: Final = 2  # the track of a charged daughter


@dataclass
class Tokens(Table):
    p4: Array
    charge: Array
    kind: Array
    is_identified: Array
    role: Array
    dxy: Array  # from the vertex, in mm; all four are NaN without a usable track
    dz: Array
    dxy_error: Array
    dz_error: Array
    curvature: Array  # signed, 1/mm; zero without a track
    curvature_error: Array  # relative
    cluster_energy: Array  # NaN if unknown
    ecal_share: Array
    track_count: Array
    located: Array  # the input gave the position of its shower
    particle: Array  # rows in `Events`, or -1
    track: Array
    origin: Array  # for training only

    @classmethod
    def of(cls, p4: Array, **columns: Array | float) -> "Tokens":
        """Columns that are left out say: none, or unknown."""
        values = _NOTHING | columns
        return cls(
            p4,
            *(
                value
                if isinstance(value := values[field.name], np.ndarray)
                else np.full(len(p4), value, np.asarray(_NOTHING[field.name]).dtype)
                for field in fields(cls)[1:]
            ),
        )

    @property
    def energy(self) -> Array:
        return self.p4[:, ENERGY]

    @property
    def has_track(self) -> Array:
        """With usable impact parameters."""
        return self.dxy_error >= 0


_NOTHING: dict[str, Array | float | np.generic] = {
    **dict.fromkeys((*IMPACT_COLUMNS, "cluster_energy", "ecal_share"), np.nan),
    **dict.fromkeys(("charge", "curvature", "curvature_error"), 0.0),
    **dict.fromkeys(("particle", "track"), -1),
    "kind": np.int8(0),
    "is_identified": True,
    "role": np.int8(Role.CONSTITUENT),
    "track_count": 0,
    "located": False,
    "origin": np.int8(Origin.UNKNOWN),
}
