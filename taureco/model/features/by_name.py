"""Network inputs by name. A released definition never changes: a new one takes a new @version."""

from collections.abc import Callable

import numpy as np

from taureco.core.events import Kind
from taureco.core.ragged import Array
from taureco.model.features.quantities import Quantities
from taureco.reco import geometry
from taureco.reco.jets import Role

Feature = Callable[[Quantities], Array]
SENTINEL = -1000.0


def _log(values: Array) -> Array:
    return np.log(np.maximum(values, 1e-6))


def _delta_theta(q: Quantities) -> Array:
    return geometry.theta(q.tokens.p4) - geometry.theta(q.jets.p4)[q.owner]


def _is(kind: Kind) -> Feature:
    return lambda q: q.tokens.kind == kind.value


def _signed(q: Quantities, axis: int) -> Array:
    return np.abs(q.impact[:, axis]) * q.lifetime_sign[:, axis]


def _authors(axis: int, name: str) -> dict[str, Feature]:
    """Their unsigned values. Trackless particles get -1000 in version 1, and 0 in version 2."""

    def filled(values: Feature, trackless: float) -> Feature:
        return lambda q: np.where(q.has_track, values(q), trackless)

    variants: list[tuple[str, Feature, float]] = [
        (name, lambda q: q.impact[:, axis], SENTINEL),
        (f"{name}_error", lambda q: q.impact_error[:, axis], SENTINEL),
        (f"{name}_significance", lambda q: q.impact[:, axis] / q.impact_error[:, axis], 1),
    ]
    first = {f"authors_{n}@1": filled(values, trackless) for n, values, trackless in variants}
    return first | {f"authors_{n}@2": filled(values, 0) for n, values, _ in variants}


TOKEN_FEATURES: dict[str, Feature] = {
    # Table 1 of arXiv:2606.18460.
    "delta_eta@1": lambda q: q.delta_eta,
    "delta_phi@1": lambda q: q.delta_phi,
    "log_pt@1": lambda q: _log(q.pt),
    "log_energy@1": lambda q: _log(q.tokens.p4[:, 3]),
    "log_relative_pt@1": lambda q: _log(q.pt / geometry.pt(q.jets.p4)[q.owner]),
    "log_relative_energy@1": lambda q: _log(q.tokens.p4[:, 3] / q.jets.p4[q.owner, 3]),
    "delta_r@1": lambda q: np.hypot(q.delta_eta, q.delta_phi),
    "charge@1": lambda q: q.tokens.charge,
    "is_electron@1": _is(Kind.ELECTRON),
    "is_muon@1": _is(Kind.MUON),
    "is_photon@1": _is(Kind.PHOTON),
    "is_charged_hadron@1": _is(Kind.CHARGED_HADRON),
    "is_neutral_hadron@1": _is(Kind.NEUTRAL_HADRON),
    # Lifetime-signed; arcsinh keeps the decays of V0s from setting the scale.
    "dz@1": lambda q: np.arcsinh(_signed(q, 1) / 0.05),
    "dz_significance@1": lambda q: np.arcsinh(_signed(q, 1) / q.impact_error[:, 1]),
    "dxy@1": lambda q: np.arcsinh(_signed(q, 0) / 0.05),
    "dxy_significance@1": lambda q: np.arcsinh(_signed(q, 0) / q.impact_error[:, 0]),
    # The 2023 paper's. `token_lists` gives the last two their values for the beams.
    "absolute_delta_theta@1": lambda q: np.abs(_delta_theta(q)),
    "theta_phi_distance@1": lambda q: np.hypot(_delta_theta(q), q.delta_phi),
    "is_beam@1": lambda q: np.zeros(len(q.owner)),
    "charge_with_beams@1": lambda q: q.tokens.charge,
    # What the authors' checkpoints were trained on.
    "absolute_delta_eta@1": lambda q: np.abs(q.delta_eta),
    "absolute_delta_phi@1": lambda q: np.abs(q.delta_phi),
    **_authors(0, "dxy"),
    **_authors(1, "dz"),
    # In the jet's frame.
    "log_momentum@1": lambda q: _log(q.momentum),
    "fraction@1": lambda q: np.minimum(q.fraction, 2),
    "log_fraction@1": lambda q: _log(q.fraction),
    "x@1": lambda q: np.arcsinh(q.angles[:, 0] / 0.02),
    "y@1": lambda q: np.arcsinh(q.angles[:, 1] / 0.02),
    "calorimeter_y@1": lambda q: np.arcsinh(q.calorimeter_y / 0.02),
    "log_angle@1": lambda q: np.log(q.angle + 0.003),
    "log_kt@1": lambda q: np.log(q.angle * q.momentum + 0.02),
    "relative_charge@1": lambda q: q.tokens.charge * q.leading_charge,
    "is_unused_track@1": lambda q: q.tokens.role == Role.UNUSED_TRACK,
    "has_track@1": lambda q: q.has_track,
    "is_located@1": lambda q: q.tokens.located & (q.tokens.charge == 0),
    "impact_x@1": lambda q: np.arcsinh(q.local_impact[:, 0] / 0.02),
    "impact_y@1": lambda q: np.arcsinh(q.local_impact[:, 1] / 0.02),
    "impact_ahead@1": lambda q: np.arcsinh((q.local_impact * q.angles).sum(axis=1) / -5e-4),
    "dxy_size@1": lambda q: np.arcsinh(np.abs(q.impact[:, 0]) / q.impact_error[:, 0]),
    "dz_size@1": lambda q: np.arcsinh(np.abs(q.impact[:, 1]) / q.impact_error[:, 1]),
    "log_dxy_error@1": lambda q: q.has_track * np.log(q.impact_error[:, 0] / 0.01),
    "log_curvature_error@1": lambda q: 0.5 * np.log1p(q.tokens.curvature_error / 0.02),
    "has_cluster@1": lambda q: q.has_cluster,
    "log_cluster_ratio@1": lambda q: np.arcsinh(4 * np.log(q.cluster_energy / q.momentum)),
    "cluster_excess@1": lambda q: np.arcsinh((q.cluster_energy - q.momentum) / np.sqrt(q.momentum)),
    "ecal_share@1": lambda q: np.fmax(q.tokens.cluster[:, 1], 0),
    "log_leakage@1": lambda q: -np.log(1.003 - np.fmax(q.tokens.cluster[:, 1], 0)),
}


def _surroundings(column: int) -> Feature:
    return lambda q: np.log1p(2 * q.jets.surroundings[:, column])


JET_FEATURES: dict[str, Feature] = {
    "log_energy@1": lambda q: _log(q.jets.p4[:, 3]),
    "log_mass@1": lambda q: np.log(geometry.mass(q.jets.p4) + 0.1),
    "forwardness@1": lambda q: -np.log(1.005 - np.abs(q.frame.axes[:, 2, 2])),
    "close_energy@1": _surroundings(0),
    "close_charged@1": _surroundings(1),
    "close_neutral@1": _surroundings(2),
    "far_energy@1": _surroundings(3),
    "far_charged@1": _surroundings(4),
    "far_neutral@1": _surroundings(5),
}


def _jet_frame_vectors(q: Quantities) -> Array:
    """px, py, E + pz and E - pz, which give masses in single precision; the position at the
    calorimeter; whether the token is neutral, and whether it is an unused track."""
    energy = np.where(q.tokens.charge == 0, q.momentum, q.tokens.p4[:, 3])
    x, y, z = q.local.T
    flags = q.tokens.charge == 0, q.tokens.role == Role.UNUSED_TRACK
    return np.array([x, y, energy + z, energy - z, q.angles[:, 0], q.calorimeter_y, *flags]).T


VECTORS: dict[str, Feature] = {
    "cartesian@1": lambda q: q.tokens.p4,
    "jet_frame@1": _jet_frame_vectors,
}

PAPER_FEATURES = tuple(TOKEN_FEATURES)[:17]
