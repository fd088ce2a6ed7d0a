"""`Taus`: the jets that pass, with everything that is written about them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import DECAY_MODES, NO_MODE
from taureco.core.events import Events
from taureco.core.ragged import Array, lookup
from taureco.core.working_points import WORKING_POINTS
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.predictions import Predictions
from taureco.reco.substructure import Pi0s, find_pi0s, impact_vectors, split_tau
from taureco.reco.truth import match, true_taus

P4_FIELDS = ("px", "py", "pz", "energy", "mass")


def _p4_names(*prefixes: str) -> list[str]:
    return [f"{prefix}_{name}" for prefix in prefixes for name in P4_FIELDS]


def parameter_names(with_truth: bool) -> list[str]:
    return [
        *(f"prob_mode_{mode}" for mode in DECAY_MODES),
        *("prob_positive", "prob_tau", "anti_electron", "anti_muon", "pt_error", "flags"),
        *(f"passes_{name}" for name in WORKING_POINTS),
        *_p4_names("jet", "charged", "neutral", "leading"),
        *(f"{point}_{axis}" for point in ("impact", "vertex") for axis in "xyz"),
        *("pi0s_begin", "pi0s_end"),
        *(("true_decay_mode", "true_charge", *_p4_names("true")) if with_truth else ()),
    ]


@dataclass
class Taus:
    """Sorted by event, then by falling energy."""

    jets: Jets
    predictions: Predictions
    parameters: Array  # columns as in `parameter_names`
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
    rows = rows[np.lexsort((-predictions.p4[rows, 3], jets.event[rows]))]
    jets, predictions = jets.take(rows), predictions.take(rows)
    assert jets.vertices is not None
    vertices = jets.vertices[jets.event]
    parts, pi0s = split_tau(jets, predictions.p4, predictions.decay_mode), find_pi0s(jets)
    track = lookup(jets.tokens.track, parts.leading, -1)
    pi0_edges = pi0s.tau.searchsorted(np.arange(len(rows) + 1))
    event_start = pi0_edges[jets.event.searchsorted(jets.event)]
    momenta = jets.p4, parts.charged, parts.neutral, lookup(jets.tokens.p4, parts.leading, 0)
    columns = [
        *predictions.mode_probabilities.T,
        predictions.positive_probability,
        predictions.tau_probability,
        predictions.anti_electron,
        predictions.anti_muon,
        predictions.pt_error,
        flags[rows],
        *(predictions.score >= thresholds[name] for name in WORKING_POINTS),
        *(column for p4 in momenta for column in (*p4.T, geometry.mass(p4))),
        *impact_vectors(events.tracks, track, vertices).T,
        *vertices.T,
        pi0_edges[:-1] - event_start,
        pi0_edges[1:] - event_start,
    ]
    true_tau = None
    if events.generated is not None:
        truth = true_taus(events.generated)
        hardest, nearest = match(truth.event, truth.p4, jets.event, predictions.p4)
        nearest[lookup(hardest, nearest, -1) != np.arange(len(rows))] = -1
        true_p4, true_tau = lookup(truth.p4, nearest, 0), lookup(truth.object_id, nearest, -1)
        columns += [lookup(truth.decay_mode, nearest, NO_MODE), lookup(truth.charge, nearest, 0)]
        columns += [*true_p4.T, geometry.mass(true_p4)]
    return Taus(jets, predictions, np.array(columns, np.float32).T, track, pi0s, true_tau)
