"""Bring Pandora's and Delphes' particles and track states to one convention."""

import numpy as np

from taureco.core.events import (
    ELECTRON_MASS,
    ENERGY,
    GEV_PER_TESLA_MM,
    MUON_MASS,
    USUAL_FIELD,
    XYZ,
    Helix,
    Kind,
    Tracks,
)
from taureco.core.ragged import Array, best_by
from taureco.reco import geometry
from taureco.reco.helices import covariance_index, refer_to_origin, tangent

_HIGHEST_MOMENTUM = 1e8  # beyond this, squares overflow single precision
_LOWEST_MOMENTUM = 1e-9
_LARGEST_IMPACT = 1e6
_PLAUSIBLE_VARIANCE = (1e-8, 1e12)  # mm^2; some converters wrote covariances in other units
_MISMATCH_PER_RADIAN = 20  # 0.05 rad off counts as much as a factor e in momentum


VARIANCES = {name: covariance_index(name, name) for name in Helix._fields}
_D0_PHI, _Z0_TAN_LAMBDA = covariance_index("d0", "phi"), covariance_index("z0", "tan_lambda")


def four_momenta(momentum: Array, mass: Array) -> tuple[Array, Array]:
    """Four-momenta, and which are usable. A stored energy is too often rounded or stale."""
    squared = np.einsum("ij,ij->i", momentum, momentum)
    mass = np.where((mass > 0) & (mass < _HIGHEST_MOMENTUM), mass, 0)
    p4 = np.empty((len(mass), 4))
    p4[:, XYZ], p4[:, ENERGY] = momentum, np.sqrt(squared + mass * mass)
    return p4, (squared > _LOWEST_MOMENTUM**2) & (squared < _HIGHEST_MOMENTUM**2)


def is_mass_left_out(p4: Array, stored_energy: Array) -> Array:
    """Whether the stored energy is nearer to p than to sqrt(p^2 + m^2).

    Pandora labels a neutral hadron with the neutron's mass, but sets both E and p to the
    shower's energy.
    """
    return ~(2 * stored_energy > p4[:, ENERGY] + geometry.momentum(p4))


def charges(stored: Array) -> Array:
    return np.subtract(stored > 0.25, stored < -0.25, dtype=np.float64)


def kinds(pdg: Array, charge: Array, mass: Array, hadronic_cluster: Array) -> Array:
    """Delphes gives charged particles the code 0, and its oldest converter neutrals too."""
    code = np.abs(pdg)
    uncoded = code == 0
    electron = (code == 11) | uncoded & (np.abs(mass - ELECTRON_MASS) < 4e-4)
    muon = (code == 13) | uncoded & (np.abs(mass - MUON_MASS) < 5e-3)
    photon = (code == 22) | uncoded & (mass < 0.1) & ~hadronic_cluster
    charged = Kind.ELECTRON.value * electron + Kind.MUON.value * muon
    return np.where(charge != 0, charged, Kind.NEUTRAL_HADRON.value + photon).astype(np.int8)


def best_tracks(p4: Array, tracks: Tracks, particle: Array, track: Array) -> Array:
    """Of the tracks that each particle lists, the one whose momentum is nearest to its own."""
    listed, own = tracks.take(track), p4[particle]
    cosine = geometry.dot(geometry.direction(tangent(listed.helix)), geometry.direction(own))
    field = np.abs(listed.omega) * geometry.pt(own) / GEV_PER_TESLA_MM
    mismatch = _MISMATCH_PER_RADIAN * np.arccos(np.minimum(cosine, 1))
    mismatch += np.abs(np.log(field / USUAL_FIELD))
    return best_by(particle, track, -np.nan_to_num(mismatch, nan=np.inf), len(p4))


def helices(helix: Helix, reference: Array, covariance: Array) -> tuple[Helix, Helix, Array]:
    """Track parameters and their errors referred to the origin, and the path to there."""
    variance = Helix(*covariance[:, list(VARIANCES.values())].T.astype(np.float64))
    path = np.zeros(len(reference))
    if reference.any():
        is_moved = reference.any(axis=1)
        moved, path = refer_to_origin(helix, reference)
        helix, path = Helix(*np.where(is_moved, moved, helix)), np.where(is_moved, path, 0)
        # Along a path s, d0 grows by s * phi and z0 by s * tan(lambda).
        variance = variance._replace(
            d0=variance.d0 + _grown(path, covariance[:, _D0_PHI], variance.phi),
            z0=variance.z0 + _grown(path, covariance[:, _Z0_TAN_LAMBDA], variance.tan_lambda),
        )
    low, high = _PLAUSIBLE_VARIANCE
    usable = (
        (np.minimum(variance.d0, variance.z0) > low)
        & (np.maximum(variance.d0, variance.z0) < high)
        & (np.maximum(np.abs(helix.d0), np.abs(helix.z0)) < _LARGEST_IMPACT)
        & np.isfinite(helix.phi + helix.omega + helix.tan_lambda)
    )
    return helix, Helix(*np.sqrt(np.where(usable, np.abs(variance), np.nan))), path


def _grown(path: Array, covariance: Array, slope_variance: Array) -> Array:
    return np.where(path == 0, 0, path * (2 * covariance + path * slope_variance))
