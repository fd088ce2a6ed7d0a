"""`Taus`: the jets that pass, with everything that is written about them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import DECAY_MODES, DecayMode
from taureco.core.events import ENERGY, Tracks, Vertices
from taureco.core.ragged import Array, lookup, order_by
from taureco.reco import geometry
from taureco.reco.jets import Jets
from taureco.reco.lifetime import DecayVertices, fit_decay_vertices, variance_along
from taureco.reco.parameters import Columns, impact_and_vertex, momentum, span, vector
from taureco.reco.predictions import Predictions
from taureco.reco.substructure import Pi0s, find_pi0s, split_tau
from taureco.reco.tokens import Role

_MODE_NAMES = [f"prob_mode_{mode}" for mode in DECAY_MODES]


@dataclass
class Taus:
    """Sorted by event, then by falling energy."""

    jets: Jets  # only the tau's own particles are constituents
    predictions: Predictions
    parameters: Columns
    leading_track: Array  # row in the events' tracks, or -1
    prongs: Array  # tokens
    pi0s: Pi0s
    decay_vertices: DecayVertices


def make_taus(
    jets: Jets,
    predictions: Predictions,
    flags: Array,
    chosen: Array,
    thresholds: Mapping[str, float],
    tracks: Tracks,
    primary: Vertices,
) -> Taus:
    """Of the `chosen` jets."""
    rows = np.flatnonzero(chosen)
    rows = rows[order_by(jets.event[rows], -predictions.p4[rows, ENERGY])]
    jets, predictions = jets.take(rows), predictions.take(rows)
    tokens, mode, primary = jets.tokens, predictions.decay_mode, primary.take(jets.event)
    is_prong = jets.in_token_set(predictions.prongs)
    tokens.role[jets.in_token_set(predictions.foreign)] = Role.NEARBY
    parts, pi0s = split_tau(jets, predictions.p4, mode, is_prong), find_pi0s(jets)
    track = lookup(tokens.track, parts.leading, -1)
    fitted = parts.prongs[mode[jets.owner[parts.prongs]] >= DecayMode.THREE_H]
    decays = fit_decay_vertices(tracks, jets.owner[fitted], tokens.track[fitted], primary.position)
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
        **momentum("jet", jets.p4),
        **momentum("charged", parts.charged),
        **momentum("neutral", parts.neutral),
        **momentum("leading", lookup(tokens.p4, parts.leading, 0)),
        **impact_and_vertex(tracks, track, primary),
        **_flight(decays, primary, predictions.p4),
        **span("pi0s", pi0s.tau, jets.event),
        **span("prongs", jets.owner[parts.prongs], jets.event),
    }
    return Taus(jets, predictions, parameters, track, parts.prongs, pi0s, decays)


def _flight(decays: DecayVertices, primary: Vertices, p4: Array) -> Columns:
    """The flight length is measured along the visible momentum, so it may be negative."""
    unit, origin = geometry.direction(p4[decays.tau]), primary.take(decays.tau)
    columns = {
        **vector("decay_vertex", decays.position),
        "decay_vertex_chi2": decays.chi2,
        "decay_vertex_ndf": decays.ndf,
        "flight_length": geometry.dot(decays.position - origin.position, unit),
        "flight_length_error": np.sqrt(variance_along(decays.covariance + origin.covariance, unit)),
    }
    table = np.zeros((len(columns), len(p4)))
    table[:, decays.tau] = list(columns.values())
    return dict(zip(columns, table))
