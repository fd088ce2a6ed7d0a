"""`Taus`: the jets that pass, with everything that is written about them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import DECAY_MODES, NO_MODE
from taureco.core.events import ENERGY, Events
from taureco.core.ragged import Array, lookup
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.predictions import Predictions
from taureco.reco.substructure import Pi0s, find_pi0s, impact_vectors, split_tau
from taureco.reco.tokens import Role
from taureco.reco.truth import match, true_taus

P4_FIELDS = ("px", "py", "pz", "energy", "mass")
_MODE_NAMES = [f"prob_mode_{mode}" for mode in DECAY_MODES]


@dataclass
class Taus:
    """Sorted by event, then by falling energy."""

    jets: Jets
    predictions: Predictions
    parameters: dict[str, Array]
    leading_track: Array  # row in the events' tracks, or -1
    pi0s: Pi0s
    true_tau: Array | None  # object IDs; the index is negative without a match


def select_taus(
    events: Events,
    jets: Jets,
    predictions: Predictions,
    flags: Array,
    thresholds: Mapping[str, float],
    working_point: str,
) -> Taus:
    rows = np.flatnonzero(predictions.score >= thresholds.get(working_point, -np.inf))
    rows = rows[np.lexsort((-predictions.p4[rows, ENERGY], jets.event[rows]))]
    jets, predictions = jets.take(rows), predictions.take(rows)
    jets.tokens.role[jets.in_token_set(predictions.foreign)] = Role.NEARBY
    assert jets.vertices is not None
    vertices = jets.vertices.position[jets.event]
    parts, pi0s = split_tau(jets, predictions.p4, predictions.decay_mode), find_pi0s(jets)
    track = lookup(jets.tokens.track, parts.leading, -1)
    pi0_edges = pi0s.tau.searchsorted(np.arange(len(rows) + 1))
    event_start = pi0_edges[jets.event.searchsorted(jets.event)]
    parameters = {
        **dict(zip(_MODE_NAMES, predictions.mode_probabilities.T)),
        "prob_positive": predictions.positive_probability,
        "prob_tau": predictions.tau_probability,
        "anti_electron": predictions.anti_electron,
        "anti_muon": predictions.anti_muon,
        "pt_error": predictions.pt_error,
        "flags": flags[rows],
        **{
            f"passes_{name.replace('-', '_')}": predictions.score >= threshold
            for name, threshold in thresholds.items()
        },
        **_momentum("jet", jets.p4),
        **_momentum("charged", parts.charged),
        **_momentum("neutral", parts.neutral),
        **_momentum("leading", lookup(jets.tokens.p4, parts.leading, 0)),
        **_vector("impact", impact_vectors(events.tracks, track, vertices)),
        **_vector("vertex", vertices),
        "pi0s_begin": pi0_edges[:-1] - event_start,
        "pi0s_end": pi0_edges[1:] - event_start,
    }
    true_tau = None
    if events.generated is not None:
        truth = true_taus(events.generated)
        hardest, nearest = match(truth.event, truth.p4, jets.event, predictions.p4)
        nearest[lookup(hardest, nearest, -1) != np.arange(len(rows))] = -1
        true_tau = lookup(events.generated.object_id[truth.row], nearest, -1)
        parameters |= {
            "true_decay_mode": lookup(truth.decay_mode, nearest, NO_MODE),
            "true_charge": lookup(truth.charge, nearest, 0),
            **_momentum("true", lookup(truth.p4, nearest, 0)),
        }
    return Taus(jets, predictions, parameters, track, pi0s, true_tau)


def _momentum(prefix: str, p4: Array) -> dict[str, Array]:
    return {f"{prefix}_{n}": column for n, column in zip(P4_FIELDS, (*p4.T, geometry.mass(p4)))}


def _vector(prefix: str, vectors: Array) -> dict[str, Array]:
    return {f"{prefix}_{axis}": column for axis, column in zip("xyz", vectors.T)}
