"""What `truth` says a tau decayed to, and what a candidate really was."""

from enum import IntEnum

from taureco.core.array_code import ArrayCode


class Channel(ArrayCode, IntEnum):
    """A generator tau's exclusive decay. PI and K are charged; soft photons do not count."""

    OTHER = 0
    ELECTRON = 1
    MUON = 2
    PI = 3
    K = 4
    PI_PI0 = 5
    K_PI0 = 6
    PI_2PI0 = 7
    PI_3PI0 = 8
    THREE_PI = 9
    THREE_PI_PI0 = 10


class TrueKind(ArrayCode, IntEnum):
    """What a reconstructed tau or lepton really was."""

    NOTHING = 0  # no generator particle is near: a shower's fragment, or background
    TAU = 1
    TAU_FRAGMENT = 2  # near a hadronic tau that has a harder candidate
    TAU_ELECTRON = 3
    TAU_MUON = 4
    ELECTRON = 5
    MUON = 6
    PHOTON = 7
    HADRONS = 8
