"""Network outputs to predictions, and truth to the targets that those outputs are trained on."""

import numpy as np

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.events import XYZ
from taureco.core.ragged import Array
from taureco.model.definitions import ListInput, Outputs, ScorePrior
from taureco.model.features.token_lists import visible_tokens
from taureco.model.spec import Spec
from taureco.model.token_choice import choose_tokens
from taureco.reco import geometry
from taureco.reco.jet_frame import JetFrame
from taureco.reco.jets import Jets
from taureco.reco.labels import Identity
from taureco.reco.tokens import Role

# The columns of jet_frame@1 after px, py and pz. Its target has the true mass there instead.
LOG_PT_ERROR, MASS_BY_MODE, TRUE_MASS = 3, slice(4, None), 3
_MASS_FLOOR = 1e-6
_LARGEST_LOG, _LARGEST_LOG_ERROR = 30, 3
_LARGEST_GAIN = 2


def _softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return weights / weights.sum(axis=1, keepdims=True)


def _sigmoid(logit: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logit, dtype=np.float64)


def decode(raw: dict[str, Array], spec: Spec, jets: Jets, frame: JetFrame) -> dict[str, Array]:
    """The fields of `Predictions` that these outputs give."""
    found, outputs = {}, spec.outputs
    if outputs.decay_mode:
        found["mode_probabilities"] = _softmax(raw["decay_mode"])
    if outputs.identity:
        found |= _identity(raw, spec, jets, found.get("mode_probabilities"))
    if outputs.charge:
        logit = raw["charge"].ravel() * _charge_axis(outputs, frame)
        found["positive_probability"] = _sigmoid(logit)
    if outputs.kinematics == "log_ratios@1":
        found["p4"] = _from_log_ratios(raw["kinematics"].astype(np.float64), jets.p4)
    elif outputs.kinematics == "jet_frame@1":
        values = raw["kinematics"].astype(np.float64)
        mass = values[:, MASS_BY_MODE][np.arange(len(values)), raw["decay_mode"].argmax(axis=1)]
        found["p4"] = geometry.with_mass(frame.outward(_bounded(values[:, XYZ], jets)), mass)
        relative_error = np.exp(np.minimum(values[:, LOG_PT_ERROR], _LARGEST_LOG_ERROR))
        found["pt_error"] = geometry.pt(found["p4"]) * relative_error
    if outputs.tokens:
        assert isinstance(spec.input, ListInput)
        mode = DECAY_MODES[raw["decay_mode"].argmax(axis=1)]
        charge = np.where(found["positive_probability"] >= 0.5, 1, -1)
        found |= choose_tokens(raw["tokens"], visible_tokens(jets, spec.input), mode, charge)
    return found


def _identity(
    raw: dict[str, Array], spec: Spec, jets: Jets, modes: Array | None
) -> dict[str, Array]:
    logits = raw["identity"]
    probabilities = _softmax(logits)
    found = {"tau_probability": probabilities[:, Identity.TAU]}
    if spec.outputs.score:
        found["score"] = raw["score"].ravel().astype(np.float64)
    else:
        weighted = _reweighted(logits, spec.score_prior, jets, modes)
        found["score"] = _softmax(weighted)[:, Identity.TAU]
    if spec.outputs.identity == "tau_electron_muon@1":
        for name, lepton in (("electron", Identity.ELECTRON), ("muon", Identity.MUON)):
            found[f"anti_{name}"] = _sigmoid(logits[:, Identity.TAU] - logits[:, lepton])
            found[f"{name}_probability"] = probabilities[:, lepton]
    return found


def _reweighted(logits: Array, prior: ScorePrior, jets: Jets, modes: Array | None) -> Array:
    softness = np.log(np.minimum(jets.energy / prior.soft_below, 1))
    crowding = np.log1p(2 * np.minimum(jets.surrounding("far_energy"), prior.crowded_above))
    weighted = logits.astype(np.float64)
    weighted[:, Identity.OTHER] += prior.soft_power * softness - prior.crowded_power * crowding
    if modes is not None:
        weighted[:, Identity.OTHER] += np.log(modes @ prior.by_mode)
    weighted[:, Identity.ELECTRON :] += np.log(prior.leptons)
    return weighted


def _bounded(momentum: Array, jets: Jets) -> Array:
    """Of a tau that is mostly lost, a network gives the training sample's typical momentum."""
    seen = jets.tokens.energy * (jets.tokens.role != Role.NEARBY)
    limit = _LARGEST_GAIN * jets.total(seen)
    size = np.linalg.norm(momentum, axis=1)
    return momentum * (limit / np.maximum(size, limit))[:, None]


def _charge_axis(outputs: Outputs, frame: JetFrame) -> Array | int:
    return frame.charge if outputs.charge == "same_as_leading@1" else 1


def _from_log_ratios(values: Array, jet: Array) -> Array:
    log_pt, d_eta, sin_turn, cos_turn, log_mass = values.clip(-_LARGEST_LOG, _LARGEST_LOG).T
    momentum = geometry.from_pt_eta_phi(
        geometry.pt(jet) * np.exp(log_pt),
        geometry.eta(jet) + d_eta,
        geometry.phi(jet) + np.arctan2(sin_turn, cos_turn),
    )
    mass = np.maximum(geometry.mass(jet), _MASS_FLOOR) * np.exp(log_mass)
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
