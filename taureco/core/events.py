"""`Events`: the one in-memory form of input, free of any file's conventions. Units: GeV, mm."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Final, NamedTuple

from taureco.core.ragged import Array, Table

GEV_PER_TESLA_MM = 2.99792458e-4
USUAL_FIELD = 2.0  # tesla, in every FCC-ee detector
PION_MASS = 0.13957
PI0_MASS = 0.13498
ELECTRON_MASS, MUON_MASS, TAU_MASS = 0.000511, 0.105658, 1.77686
HALF_CROSSING_ANGLE = 0.015  # of FCC-ee's beams, in rad

# The columns of positions and of four-momenta, and those of podio's object IDs.
X: Final = 0
Y: Final = 1
Z: Final = 2
ENERGY: Final = 3
XYZ: Final = slice(0, 3)
COLLECTION: Final = 0
INDEX: Final = 1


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
    has_nominal_mass: Array  # a shower with a mass that its stored energy does not include
    charge: Array
    kind: Array
    is_identified: Array  # false for a charged particle with neither a PDG code nor a mass
    position: Array  # where a neutral particle showered; zero if the input does not say
    track: Array  # row of the track that fits its momentum best, or -1
    first_track: Array  # row of the track that it lists first, or -1
    track_count: Array
    cluster_energy: Array  # in the calorimeters; NaN if unknown
    ecal_share: Array  # of that energy; NaN if unknown
    object_id: Array  # collection ID and index in the input


class Helix(NamedTuple):
    """EDM4hep's five track parameters, or their errors; one value per track in each."""

    d0: Array
    phi: Array
    omega: Array  # the signed curvature, in 1/mm
    z0: Array
    tan_lambda: Array


@dataclass
class Tracks(Table):
    """Helices at their closest approach to the z axis, sorted by event."""

    event: Array
    d0: Array
    phi: Array
    omega: Array
    z0: Array
    tan_lambda: Array
    d0_error: Array  # all five are NaN if the covariance is unusable
    phi_error: Array
    omega_error: Array
    z0_error: Array
    tan_lambda_error: Array
    # The fit's own covariance, packed as in EDM4hep, and the transverse path from where that
    # holds to the closest approach.
    covariance: Array
    covariance_path: Array
    used: Array  # by any particle, even one that was excluded
    object_id: Array

    @property
    def helix(self) -> Helix:
        return Helix(self.d0, self.phi, self.omega, self.z0, self.tan_lambda)

    @property
    def has_errors(self) -> Array:
        return self.d0_error > 0


@dataclass
class Vertices(Table):
    position: Array  # [vertices, 3]
    covariance: Array  # [vertices, 3, 3]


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
    vertex: Array  # where it was made
    object_id: Array
    parent: Array
    daughter: Array


@dataclass
class Events:
    """A chunk of events. One event is a chunk of one."""

    size: int
    particles: Particles
    tracks: Tracks
    vertices: Vertices | None = None  # on request: the input's primary ones; NaN without one
    jets: GivenJets | None = None
    generated: Generated | None = None
    origins: Array | None = None  # on request: each particle's row in `generated`, or -1
    oddities: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return self.size
