"""Bring Pandora's and Delphes' particles and track states to one convention."""

import numpy as np

from taureco.core.events import Kind
from taureco.core.ragged import Array

_ELECTRON_MASS, _MUON_MASS = 0.000511, 0.105658
_HIGHEST_MOMENTUM = 1e8  # beyond this, squares overflow single precision
_LOWEST_MOMENTUM = 1e-9
_PLAUSIBLE_VARIANCE = (1e-8, 1e12)  # mm^2; some converters wrote covariances in other units
VARIANCES = [0, 9, 2, 14, 5]  # of d0, z0, phi, tan(lambda) and omega


def four_momenta(momentum: Array, mass: Array) -> tuple[Array, Array]:
    """Four-momenta, and which are usable. The stored energy often disagrees, so it is ignored."""
    squared = np.einsum("ij,ij->i", momentum, momentum)
    mass = np.where((mass > 0) & (mass < _HIGHEST_MOMENTUM), mass, 0)
    p4 = np.empty((len(mass), 4))
    p4[:, :3], p4[:, 3] = momentum, np.sqrt(squared + mass * mass)
    return p4, (squared > _LOWEST_MOMENTUM**2) & (squared < _HIGHEST_MOMENTUM**2)


def charges(stored: Array) -> Array:
    return np.subtract(stored > 0.25, stored < -0.25, dtype=np.float64)


def kinds(pdg: Array, charge: Array, mass: Array, hadronic_cluster: Array) -> Array:
    """Delphes gives charged particles the code 0, and its oldest converter neutrals too."""
    code = np.abs(pdg)
    uncoded = code == 0
    electron = (code == 11) | uncoded & (np.abs(mass - _ELECTRON_MASS) < 4e-4)
    muon = (code == 13) | uncoded & (np.abs(mass - _MUON_MASS) < 5e-3)
    photon = (code == 22) | uncoded & (mass < 0.1) & ~hadronic_cluster
    charged = Kind.ELECTRON.value * electron + Kind.MUON.value * muon
    return np.where(charge != 0, charged, Kind.NEUTRAL_HADRON.value + photon).astype(np.int8)


def helices(parameters: Array, reference: Array, covariance: Array) -> tuple[Array, Array]:
    """Track parameters and their errors, referred to the origin."""
    variances = covariance[:, VARIANCES].astype(np.float64)
    if reference.any():
        moved = reference.any(axis=1)
        parameters = parameters.copy()
        parameters[moved], path = refer_to_origin(parameters[moved], reference[moved])
        variances[moved, :2] += path[:, None] * (
            2 * covariance[moved][:, [1, 13]] + path[:, None] * variances[moved, 2:4]
        )
    low, high = _PLAUSIBLE_VARIANCE
    usable = (
        (variances[:, :2] > low) & (variances[:, :2] < high) & (np.abs(parameters[:, ::3]) < 1e6)
    )
    usable = usable.all(axis=1) & np.isfinite(parameters.sum(axis=1))
    return parameters, np.sqrt(np.where(usable[:, None], np.abs(variances), np.nan))


def refer_to_origin(parameters: Array, reference: Array) -> tuple[Array, Array]:
    """The same helix at its closest approach to the z axis, and the transverse path to there."""
    d0, phi, omega, z0, tan_lambda = parameters.T
    omega = np.where(omega == 0, 1e-12, omega)
    along = reference[:, 0] * np.cos(phi) + reference[:, 1] * np.sin(phi)
    across = d0 - reference[:, 0] * np.sin(phi) + reference[:, 1] * np.cos(phi)
    turn = np.arctan2(omega * along, 1 - omega * across)
    centre_distance = np.hypot(omega * along, 1 - omega * across)
    new_d0 = (2 * across - omega * (along**2 + across**2)) / (1 + centre_distance)
    path = -turn / omega
    new_z0 = reference[:, 2] + z0 + path * tan_lambda
    return np.column_stack([new_d0, phi + turn, omega, new_z0, tan_lambda]), path
