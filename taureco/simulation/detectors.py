"""The response's parameters. CLD's are tuned on full simulation, IDEA's on Delphes.

Energies are in GeV, lengths in mm and angles in rad. A curve is a table of x and y values.
"""

from dataclasses import dataclass, fields, replace
from typing import Annotated, get_args

import numpy as np

Curve = tuple[tuple[float, ...], tuple[float, ...]]
# The annotation is how widely training varies the value, as the sigma of its logarithm.
Rate = Annotated[float, 0.25]
Width = Annotated[float, 0.12]
Scale = Annotated[float, 0.005]
ALWAYS: Curve = ((0,), (1,))


@dataclass(frozen=True)
class Detector:
    is_pandora: bool  # else particles are labelled as Delphes labels them
    max_cos_theta: float

    conversion: Rate = 0  # probabilities at 90 degrees; there is more material forward
    interaction: Rate = 0
    bremsstrahlung: Rate = 0

    found_by_radius: Curve = ALWAYS  # of the track's origin
    used_by_radius: Curve = ALWAYS
    used_by_momentum: Curve = ALWAYS
    lowest_pt: float = 0.1
    unused: Rate = 0  # a sound track that the particle flow drops
    unused_in_crowd: Rate = 0  # added when another track is close
    unused_if_merged: Rate = 0  # added when another track is right on top of it
    unused_if_hard: Rate = 0  # added at the highest momenta
    unused_if_electron: Rate = 0
    unused_if_interacting: Rate = 0
    split_track: Rate = 0
    missing_hit: Rate = 0  # the innermost one
    missing_vertex_hits: Rate = 0
    impact_floor: Width = 0.0019
    impact_scattering: Width = 0.014
    impact_tail: Rate = 0
    pt_floor: Width = 0.0005
    pt_slope: Width = 3e-5

    photon_found: Curve = ALWAYS  # by energy
    photon_stochastic: Width = 0.03
    photon_constant: Width = 0.005
    photon_scale: Scale = 1
    photon_angle: Width = 0.0065
    photon_angle_stochastic: Width = 0
    photon_merge_angle: Width = 0.006
    photon_merge_plateau: Rate = 0
    photon_split: Rate = 0
    photon_absorbed: Rate = 0  # into a charged particle's cluster, at zero distance
    photon_as_hadron: Rate = 0

    hadron_found: Curve = ALWAYS
    hadron_stochastic: Width = 0.3
    hadron_constant: Width = 0.02
    hadron_angle: Width = 0.007
    hadron_absorbed: Rate = 0
    hadron_as_photon: Rate = 0
    fragments: Rate = 0  # false neutrals per 10 GeV shower

    pion_as_electron: Rate = 0
    pion_as_muon: Rate = 0
    electron_missed: Rate = 0.01
    muon_missed: Rate = 0.01
    electron_found: Curve = ((1.99, 2), (0, 1))
    muon_found: Curve = ((1.99, 2), (0, 1))

    def varied(self, rng: np.random.Generator) -> "Detector":
        changes = {
            f.name: getattr(self, f.name) * rng.lognormal(0, get_args(f.type)[1])
            for f in fields(self)
            if f.type in (Rate, Width, Scale)
        }
        return replace(self, **changes)


IDEA = Detector(
    is_pandora=False,
    max_cos_theta=0.995,
    found_by_radius=((1900, 2000), (1, 0)),
    photon_found=((0.01, 0.03), (0, 1)),
    photon_merge_angle=0.0075,
    hadron_found=((0.1, 1), (0.5, 1)),
)

CLD = Detector(
    is_pandora=True,
    max_cos_theta=0.989,
    conversion=0.072,
    interaction=0.05,
    bremsstrahlung=0.035,
    found_by_radius=((20, 45, 95, 260, 450, 900), (1, 0.92, 0.8, 0.75, 0.15, 0)),
    used_by_radius=((12, 22, 45, 95, 200), (1, 0.9, 0.42, 0.11, 0)),
    used_by_momentum=((0.1, 0.3, 0.55, 0.95, 1.5), (0.65, 0.7, 0.8, 0.94, 1)),
    lowest_pt=0.06,
    unused=0.005,
    unused_if_merged=0.4,
    unused_if_hard=0.09,
    unused_if_interacting=0.08,
    unused_if_electron=0.04,
    split_track=0.011,
    missing_hit=0.08,
    missing_vertex_hits=0.012,
    impact_floor=0.0021,
    impact_scattering=0.017,
    impact_tail=0.04,
    pt_floor=0.0042,
    pt_slope=4e-5,
    photon_found=((0.06, 0.1, 0.15, 0.22, 0.4), (0, 0.25, 0.62, 0.9, 1)),
    photon_stochastic=0.16,
    photon_constant=0.015,
    photon_scale=1.018,
    photon_angle=0.0003,
    photon_angle_stochastic=0.0007,
    photon_merge_plateau=0.8,
    photon_split=0.045,
    photon_absorbed=0.35,
    photon_as_hadron=0.025,
    hadron_found=((0.25, 0.5, 1, 2, 4), (0.3, 0.6, 0.8, 0.92, 1)),
    hadron_stochastic=0.5,
    hadron_constant=0.05,
    hadron_angle=0.012,
    hadron_absorbed=0.6,
    hadron_as_photon=0.08,
    fragments=0.15,
    pion_as_electron=0.034,
    pion_as_muon=0.011,
    electron_missed=0.05,
    muon_missed=0.008,
    electron_found=((0.4, 0.75, 1.5, 4, 12), (0.03, 0.36, 0.72, 0.88, 1)),
    muon_found=((2, 3, 8, 12), (0, 0.85, 0.87, 1)),
)

# CLD's track finding assumes the narrow beam spot, and loses hits when the vertex is far off.
CLD_OFF_CENTRE = replace(
    CLD,
    used_by_momentum=((0.1, 0.3, 0.55, 0.95, 1.5), (0.25, 0.33, 0.5, 0.8, 1)),
    unused=0.022,
    unused_in_crowd=0.115,
    unused_if_interacting=0.3,
    split_track=0.05,
    missing_hit=0.65,
    missing_vertex_hits=0.07,
    impact_tail=0.08,
)

DETECTORS = {
    "cld": {"narrow": CLD, "wide": CLD_OFF_CENTRE},
    "idea": {"narrow": IDEA, "wide": IDEA},
}
