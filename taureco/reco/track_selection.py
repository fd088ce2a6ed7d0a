"""Which tracks to trust. Beam background leaves many soft ones that miss the vertex."""

import numpy as np

from taureco.core.events import Tracks
from taureco.core.ragged import Array
from taureco.reco.helices import transverse_momentum
from taureco.reco.impact import Impact

_HARD_PT, _SOFT_PT = 2.0, 1.0
_SOFT_D0 = 0.3  # mm
_TAU_DZ, _LARGEST_DZ_ALLOWANCE = 0.5, 1.0  # mm


def for_vertex(tracks: Tracks) -> Array:
    """Hard tracks, and those of particles unless they are soft and far from the beam."""
    pt = transverse_momentum(tracks.omega)
    is_stray = (pt < _SOFT_PT) & (np.abs(tracks.d0) > _SOFT_D0)
    return (pt > _HARD_PT) | tracks.used & ~is_stray


def may_be_from_tau(tracks: Tracks, impact: Impact) -> Array:
    """Hard tracks, and those that come from the vertex along the beam within 3 sigma."""
    limit = _TAU_DZ + np.minimum(3 * impact.dz_error, _LARGEST_DZ_ALLOWANCE)
    return (transverse_momentum(tracks.omega) > _HARD_PT) | (np.abs(impact.dz) < limit)
