"""From taus to measurements: functions on the arrays of `Reconstructor.reconstruct_all`.

Each takes all events at once, and gives None where its result is not defined.
"""

from taureco.analysis.cp import (
    acoplanarity_by_impact,
    acoplanarity_by_planes,
    acoplanarity_by_polarimeters,
)
from taureco.analysis.fits import (
    Measurement,
    fit_cp_angle,
    fit_lifetime,
    fit_polarisation,
    polarisation_sensitivity,
)
from taureco.analysis.kinematics import collinear_mass, collision, proper_lengths, recoil_mass
from taureco.analysis.neutrinos import tau_momenta
from taureco.analysis.pairs import best_pair, z_to_leptons
from taureco.analysis.polarisation import polarisation_observables

__all__ = [
    "Measurement",
    "acoplanarity_by_impact",
    "acoplanarity_by_planes",
    "acoplanarity_by_polarimeters",
    "best_pair",
    "collinear_mass",
    "collision",
    "fit_cp_angle",
    "fit_lifetime",
    "fit_polarisation",
    "polarisation_observables",
    "polarisation_sensitivity",
    "proper_lengths",
    "recoil_mass",
    "tau_momenta",
    "z_to_leptons",
]
