"""`Events`: the one in-memory form of input, free of any file's conventions. Units: GeV, mm."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from taureco.core.ragged import Array, Table

GEV_PER_TESLA_MM = 2.99792458e-4
PION_MASS = 0.13957
PI0_MASS = 0.13498


class Kind(IntEnum):
    """The five particle-flow types."""

    CHARGED_HADRON = 0
    NEUTRAL_HADRON = 1
    PHOTON = 2
    ELECTRON = 3
    MUON = 4


@dataclass
class Particles(Table):
    """Reconstructed particles, sorted by event."""

    event: Array
    p4: Array  # px, py, pz, and the energy that follows from momentum and mass
    charge: Array
    kind: Array
    position: Array  # where a neutral particle showered; zero if the input does not say
    track: Array  # row of the first track, or -1
    track_count: Array
    cluster: Array  # calorimeter energy and its ECAL share; NaN if unknown
    object_id: Array  # collection ID and index in the input


@dataclass
class Tracks(Table):
    """Helices at their closest approach to the z axis, sorted by event."""

    event: Array
    helix: Array  # d0, phi, omega, z0, tan(lambda)
    error: Array  # of d0, z0, phi, tan(lambda) and omega; NaN if the covariance is unusable
    used: Array  # by any particle, even one that was excluded
    object_id: Array


@dataclass
class GivenJets:
    """The user's own jets, as pairs of a jet's number and a particle's row, sorted by jet."""

    jet: Array
    particle: Array


@dataclass
class Generated:
    """Generator particles, sorted by event, and their (parent, daughter) pairs of rows."""

    event: Array
    pdg: Array
    status: Array
    charge: Array
    p4: Array
    object_id: Array
    parent: Array
    daughter: Array


@dataclass
class Events:
    """A chunk of events. One event is a chunk of one."""

    size: int
    particles: Particles
    tracks: Tracks
    vertices: Array | None = None  # on request: the input's x, y, z and their variances, or NaN
    jets: GivenJets | None = None
    generated: Generated | None = None
    oddities: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return self.size
