"""Network outputs to predictions, and truth to the targets that those outputs are trained on."""

import numpy as np

from taureco.core.ragged import Array, sum_by
from taureco.model.definitions import Outputs, ScorePrior
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import FAR_ENERGY, Jets, Role
from taureco.reco.truth import Identity

_MASS_FLOOR = 1e-6
_LARGEST_LOG = 30
_LARGEST_GAIN = 2


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return weights / weights.sum(axis=1, keepdims=True)


def _sigmoid(logit: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logit, dtype=np.float64)


def decode(
    raw: dict[str, Array], outputs: Outputs, prior: ScorePrior, jets: Jets, frame: JetFrame
) -> dict[str, Array]:
    """The fields of `Predictions` that these outputs give."""
    found = {}
    if outputs.decay_mode:
        found["mode_probabilities"] = _softmax(raw["decay_mode"])
    if outputs.identity:
        logits = raw["identity"]
        found["tau_probability"] = _softmax(logits)[:, Identity.TAU]
        weighted = _reweighted(logits, prior, jets, found.get("mode_probabilities"))
        found["score"] = _softmax(weighted)[:, Identity.TAU]
        if outputs.identity == "tau_electron_muon@1":
            against = _sigmoid(logits[:, Identity.TAU, None] - logits[:, Identity.ELECTRON :])
            found["anti_electron"], found["anti_muon"] = against.T
    if outputs.charge:
        found["positive_probability"] = _sigmoid(raw["charge"][:, 0] * _charge_axis(outputs, frame))
    if outputs.kinematics == "log_ratios@1":
        found["p4"] = _from_log_ratios(raw["kinematics"].astype(np.float64), jets.p4)
    elif outputs.kinematics == "jet_frame@1":
        values = raw["kinematics"].astype(np.float64)
        mass = values[np.arange(len(values)), 4 + raw["decay_mode"].argmax(axis=1)]
        found["p4"] = geometry.with_mass(frame.outward(_bounded(values[:, :3], jets)), mass)
        found["pt_error"] = geometry.pt(found["p4"]) * np.exp(np.minimum(values[:, 3], 3))
    return found


def _reweighted(logits: Array, prior: ScorePrior, jets: Jets, modes: Array | None) -> Array:
    softness = np.log(np.minimum(jets.p4[:, 3] / prior.soft_below, 1))
    crowding = np.log1p(2 * np.minimum(jets.surroundings[:, FAR_ENERGY], prior.crowded_above))
    weighted = logits.astype(np.float64)
    weighted[:, Identity.OTHER] += prior.soft_power * softness - prior.crowded_power * crowding
    if modes is not None:
        weighted[:, Identity.OTHER] += np.log(modes @ prior.by_mode)
    weighted[:, Identity.ELECTRON :] += np.log(prior.leptons)
    return weighted


def _bounded(momentum: Array, jets: Jets) -> Array:
    """Of a tau that is mostly lost, a network gives the training sample's typical momentum."""
    seen = jets.tokens.p4[:, 3] * (jets.tokens.role != Role.NEARBY)
    limit = _LARGEST_GAIN * sum_by(jets.owner, seen, len(jets))
    size = np.linalg.norm(momentum, axis=1)
    return momentum * (limit / np.maximum(size, limit))[:, None]


def _charge_axis(outputs: Outputs, frame: JetFrame) -> Array | int:
    return frame.charge if outputs.charge == "same_as_leading@1" else 1


def _from_log_ratios(values: Array, jet: Array) -> Array:
    values = values.clip(-_LARGEST_LOG, _LARGEST_LOG)
    momentum = geometry.from_pt_eta_phi(
        geometry.pt(jet) * np.exp(values[:, 0]),
        geometry.eta(jet) + values[:, 1],
        geometry.phi(jet) + np.arctan2(values[:, 2], values[:, 3]),
    )
    mass = np.maximum(geometry.mass(jet), _MASS_FLOOR) * np.exp(values[:, 4])
    return geometry.with_mass(momentum, mass)


def charge_target(charge: Array, outputs: Outputs, frame: JetFrame) -> Array:
    return charge * _charge_axis(outputs, frame) > 0


def kinematics_target(tau: Array, outputs: Outputs, jets: Jets, frame: JetFrame) -> Array:
    if outputs.kinematics == "jet_frame@1":
        return np.column_stack([frame.inward(tau), geometry.mass(tau)])
    turn = geometry.phi(tau) - geometry.phi(jets.p4)
    pt_ratio = geometry.pt(tau) / geometry.pt(jets.p4)
    mass_ratio = geometry.mass(tau) / np.maximum(geometry.mass(jets.p4), _MASS_FLOOR)
    log_pt, log_mass = np.log(np.maximum([pt_ratio, mass_ratio], 1e-6))
    shift = geometry.eta(tau) - geometry.eta(jets.p4)
    return np.column_stack([log_pt, shift, np.sin(turn), np.cos(turn), log_mass])
