"""Predictions that need no network: counting, the QKappa charge and the jet's own momentum."""

from dataclasses import replace

import numpy as np

from taureco.core.decay_modes import DECAY_MODES, decay_mode
from taureco.core.events import Kind
from taureco.core.ragged import Array
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.predictions import Predictions

KAPPA = 0.5
_COUNTED_PHOTON_ENERGY = 0.3
_TAU_MASS_LIMIT = 1.8
_HALF_SCORE_ENERGY = 10
_FAILURE_FACTOR, _CHARGE_SUM_WEIGHT = 0.35, 2


def q_kappa(jets: Jets) -> Array:
    """The jet charge of arXiv:2606.18460, equation 12."""
    weighted = jets.tokens.charge * jets.is_constituent * geometry.pt(jets.tokens.p4) ** KAPPA
    return np.bincount(jets.owner, weighted, len(jets)) / geometry.pt(jets.p4) ** KAPPA


def count_kind(jets: Jets, *kinds: Kind) -> Array:
    is_wanted = np.array([kind in kinds for kind in Kind])[jets.tokens.kind]
    return np.bincount(jets.owner[is_wanted & jets.is_constituent], minlength=len(jets))


def certain_mode(mode: Array) -> Array:
    return (mode[:, None] == DECAY_MODES).astype(np.float64)


def counting(jets: Jets) -> Predictions:
    """The score ranks by energy, with jets that count up to a tau first."""
    tokens, count = jets.tokens, len(jets)
    electrons, muons = count_kind(jets, Kind.ELECTRON), count_kind(jets, Kind.MUON)
    prongs = count_kind(jets, Kind.CHARGED_HADRON) + electrons + muons
    is_counted = (
        jets.is_constituent
        & (tokens.kind == Kind.PHOTON.value)
        & (tokens.energy > _COUNTED_PHOTON_ENERGY)
    )
    photons = np.bincount(jets.owner[is_counted], minlength=count)
    is_tau_like = (prongs <= 3) & (
        np.abs(np.bincount(jets.owner, tokens.charge * jets.is_constituent, count)) == 1
    )
    is_tau_like &= (geometry.mass(jets.p4) < _TAU_MASS_LIMIT) & (electrons + muons == 0)
    nearest_prongs = np.where(prongs <= 1, 1, np.maximum(prongs, 3))
    return Predictions(
        score=(is_tau_like + jets.energy / (jets.energy + _HALF_SCORE_ENERGY)) / 2,
        tau_probability=1.0 * is_tau_like,
        anti_electron=1.0 * (electrons == 0),
        anti_muon=1.0 * (muons == 0),
        mode_probabilities=certain_mode(decay_mode(nearest_prongs, (photons + 1) // 2)),
        positive_probability=0.5 + 0.5 * np.tanh(q_kappa(jets)),  # ordered, but not calibrated
        p4=jets.p4.copy(),
        pt_error=np.zeros(count),
        electron_probability=1.0 * ((electrons > 0) & (prongs == electrons)),
        muon_probability=1.0 * ((muons > 0) & (prongs == 1)),
        foreign=np.zeros(count, np.int64),
        prongs=np.zeros(count, np.int64),
    )


def graded_counting(jets: Jets) -> Predictions:
    """As `counting`, but the charges are added up, and QKappa only breaks a tie. Each way in
    which a jet is unlike a tau lowers its score, so a hard near miss beats a soft track."""
    charges = jets.tokens.charge * jets.is_constituent
    prongs, charge, mass = jets.total(charges != 0), jets.total(charges), geometry.mass(jets.p4)
    faults = [
        np.abs(charge) != 1,
        prongs == 0,
        np.maximum(prongs - 3, 0),
        np.maximum(np.ceil(mass / _TAU_MASS_LIMIT) - 1, 0),
        (count_kind(jets, Kind.ELECTRON, Kind.MUON) > 0) * np.where(prongs == 1, 3, 1),
    ]
    return replace(
        counting(jets),
        score=_FAILURE_FACTOR ** np.sum(faults, axis=0)
        * jets.energy
        / (jets.energy + _HALF_SCORE_ENERGY),
        positive_probability=0.5
        + 0.5 * np.tanh(_CHARGE_SUM_WEIGHT * charge + np.tanh(q_kappa(jets))),
    )
