"""The decay modes of a hadronic tau. h stands for a charged hadron."""

from enum import IntEnum

import numpy as np

from taureco.core.array_code import ArrayCode
from taureco.core.ragged import Array


class DecayMode(ArrayCode, IntEnum):
    """CMS's numbering: 5 * (prongs - 1) + pi0s."""

    H = 0
    H_PI0 = 1
    H_2PI0 = 2  # or more
    THREE_H = 10
    THREE_H_PI0 = 11  # or more
    RARE = 15

    @property
    def label(self) -> str:
        return self.name.lower().replace("three_", "3").replace("_", "+")


DECAY_MODES = np.array(list(DecayMode))  # in the order of a network's outputs
NO_MODE = -1  # not a hadronic tau


def decay_mode(prongs: Array, pi0s: Array) -> Array:
    """The mode with that many charged hadrons and pi0s."""
    one_prong = np.minimum(DecayMode.H + pi0s, DecayMode.H_2PI0)
    three_prongs = np.minimum(DecayMode.THREE_H + pi0s, DecayMode.THREE_H_PI0)
    others = np.where(prongs == 3, three_prongs, DecayMode.RARE)
    return np.where(prongs == 1, one_prong, others).astype(np.int64)
