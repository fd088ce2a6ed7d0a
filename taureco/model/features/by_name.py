"""Network inputs by name. A released definition never changes: a new one takes a new @version."""

from collections.abc import Callable
from enum import IntEnum
from operator import attrgetter

import numpy as np

from taureco.core.events import Kind, Z
from taureco.core.ragged import Array
from taureco.model.features.quantities import Quantities
from taureco.reco import geometry
from taureco.reco.jets import SURROUNDINGS
from taureco.reco.tokens import Role

Feature = Callable[[Quantities], Array]
SENTINEL = -1000.0
_ALIGNMENT = 0.01  # mm; added to track errors, whose last microns differ between productions


def _log(values: Array) -> Array:
    return np.log(np.maximum(values, 1e-6))


def _delta_theta(q: Quantities) -> Array:
    return geometry.theta(q.tokens.p4) - geometry.theta(q.jets.p4)[q.owner]


def _is(kind: Kind) -> Feature:
    return lambda q: q.tokens.kind == kind.value


def _authors(name: str) -> dict[str, Feature]:
    """Their unsigned values. Trackless particles get -1000 in version 1, and 0 in version 2."""

    def filled(values: Feature, trackless: float) -> Feature:
        return lambda q: np.where(q.has_track, values(q), trackless)

    impact, error = attrgetter(name), attrgetter(f"{name}_error")
    variants: list[tuple[str, Feature, float]] = [
        (name, impact, SENTINEL),
        (f"{name}_error", error, SENTINEL),
        (f"{name}_significance", lambda q: impact(q) / error(q), 1),
    ]
    first = {f"authors_{n}@1": filled(values, trackless) for n, values, trackless in variants}
    return first | {f"authors_{n}@2": filled(values, 0) for n, values, _ in variants}


# Table 1 of arXiv:2606.18460, in its order.
PAPER_FEATURES: dict[str, Feature] = {
    "delta_eta@1": lambda q: q.delta_eta,
    "delta_phi@1": lambda q: q.delta_phi,
    "log_pt@1": lambda q: _log(q.pt),
    "log_energy@1": lambda q: _log(q.tokens.energy),
    "log_relative_pt@1": lambda q: _log(q.pt / geometry.pt(q.jets.p4)[q.owner]),
    "log_relative_energy@1": lambda q: _log(q.tokens.energy / q.jets.energy[q.owner]),
    "delta_r@1": lambda q: np.hypot(q.delta_eta, q.delta_phi),
    "charge@1": lambda q: q.tokens.charge,
    "is_electron@1": _is(Kind.ELECTRON),
    "is_muon@1": _is(Kind.MUON),
    "is_photon@1": _is(Kind.PHOTON),
    "is_charged_hadron@1": _is(Kind.CHARGED_HADRON),
    "is_neutral_hadron@1": _is(Kind.NEUTRAL_HADRON),
    # Lifetime-signed; arcsinh keeps the decays of V0s from setting the scale.
    "dz@1": lambda q: np.arcsinh(q.signed_dz / 0.05),
    "dz_significance@1": lambda q: np.arcsinh(q.signed_dz / q.dz_error),
    "dxy@1": lambda q: np.arcsinh(q.signed_dxy / 0.05),
    "dxy_significance@1": lambda q: np.arcsinh(q.signed_dxy / q.dxy_error),
}

TOKEN_FEATURES: dict[str, Feature] = {
    **PAPER_FEATURES,
    # The 2023 paper's. `token_lists` gives the last two their values for the beams.
    "absolute_delta_theta@1": lambda q: np.abs(_delta_theta(q)),
    "theta_phi_distance@1": lambda q: np.hypot(_delta_theta(q), q.delta_phi),
    "is_beam@1": lambda q: np.zeros(len(q.owner)),
    "charge_with_beams@1": lambda q: q.tokens.charge,
    # What the authors' checkpoints were trained on.
    "absolute_delta_eta@1": lambda q: np.abs(q.delta_eta),
    "absolute_delta_phi@1": lambda q: np.abs(q.delta_phi),
    **_authors("dxy"),
    **_authors("dz"),
    # In the jet's frame.
    "log_momentum@1": lambda q: _log(q.momentum),
    "fraction@1": lambda q: np.minimum(q.fraction, 2),
    "log_fraction@1": lambda q: _log(q.fraction),
    "x@1": lambda q: np.arcsinh(q.x / 0.02),
    "y@1": lambda q: np.arcsinh(q.y / 0.02),
    "calorimeter_y@1": lambda q: np.arcsinh(q.calorimeter_y / 0.02),
    "log_angle@1": lambda q: np.log(q.angle + 0.003),
    "log_kt@1": lambda q: np.log(q.angle * q.momentum + 0.02),
    "relative_charge@1": lambda q: q.tokens.charge * q.leading_charge,
    "is_unused_track@1": lambda q: q.tokens.role == Role.UNUSED_TRACK,
    "has_track@1": lambda q: q.has_track,
    "is_located@1": lambda q: q.tokens.located & (q.tokens.charge == 0),
    "impact_x@1": lambda q: np.arcsinh(q.impact_x / 0.02),
    "impact_y@1": lambda q: np.arcsinh(q.impact_y / 0.02),
    "impact_ahead@1": lambda q: np.arcsinh((q.impact_x * q.x + q.impact_y * q.y) / -5e-4),
    "dxy_size@1": lambda q: np.arcsinh(np.abs(q.dxy) / q.dxy_error),
    "dz_size@1": lambda q: np.arcsinh(np.abs(q.dz) / q.dz_error),
    "log_dxy_error@1": lambda q: q.has_track * np.log(q.dxy_error / 0.01),
    "log_curvature_error@1": lambda q: 0.5 * np.log1p(q.tokens.curvature_error / 0.02),
    "has_cluster@1": lambda q: q.has_cluster,
    "log_cluster_ratio@1": lambda q: np.arcsinh(4 * np.log(q.cluster_energy / q.momentum)),
    "cluster_excess@1": lambda q: np.arcsinh((q.cluster_energy - q.momentum) / np.sqrt(q.momentum)),
    "ecal_share@1": lambda q: q.ecal_share,
    "log_leakage@1": lambda q: -np.log(1.003 - q.ecal_share),
    # Blind to details that differ between productions, and honest about what is missing.
    "impact_x@2": lambda q: np.arcsinh(q.impact_x / 0.04),
    "impact_y@2": lambda q: np.arcsinh(q.impact_y / 0.04),
    "dxy_size@2": lambda q: np.arcsinh(np.abs(q.dxy) / np.hypot(q.dxy_error, _ALIGNMENT)),
    "dz_size@2": lambda q: np.arcsinh(np.abs(q.dz) / np.hypot(q.dz_error, _ALIGNMENT)),
    "log_dxy_error@2": lambda q: np.log(np.hypot(q.dxy_error / _ALIGNMENT, 1)),
    "log_leakage@2": lambda q: -np.log(1.05 - q.ecal_share),
    "has_ecal_share@1": lambda q: q.tokens.ecal_share >= 0,
    "is_unidentified@1": lambda q: ~q.tokens.is_identified,
}


def _surrounding(name: str) -> Feature:
    return lambda q: np.log1p(2 * q.jets.surrounding(name))


JET_FEATURES: dict[str, Feature] = {
    "log_energy@1": lambda q: _log(q.jets.energy),
    "log_mass@1": lambda q: np.log(geometry.mass(q.jets.p4) + 0.1),
    "forwardness@1": lambda q: -np.log(1.005 - np.abs(q.frame.axes[:, Z, Z])),
    **{f"{name}@1": _surrounding(name) for name in SURROUNDINGS},
}


class JetFrameVector(IntEnum):
    """The columns of jet_frame@1. E + pz and E - pz give masses in single precision."""

    PX = 0
    PY = 1
    E_PLUS_PZ = 2
    E_MINUS_PZ = 3
    CALORIMETER_X = 4
    CALORIMETER_Y = 5
    IS_NEUTRAL = 6
    IS_UNUSED_TRACK = 7


def _jet_frame_vectors(q: Quantities) -> Array:
    energy = np.where(q.tokens.charge == 0, q.momentum, q.tokens.energy)
    x, y, z = q.local.T
    flags = q.tokens.charge == 0, q.tokens.role == Role.UNUSED_TRACK
    return np.array([x, y, energy + z, energy - z, q.x, q.calorimeter_y, *flags]).T


VECTORS: dict[str, Feature] = {
    "cartesian@1": lambda q: q.tokens.p4,
    "jet_frame@1": _jet_frame_vectors,
}
