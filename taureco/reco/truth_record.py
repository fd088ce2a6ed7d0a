"""What `truth` writes: every generator tau, and what each candidate really was."""

from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.events import ENERGY, INDEX, Generated
from taureco.core.ragged import Array, lookup, mask_of, pairs_in_event, renumber, sum_by
from taureco.core.truth_codes import Channel, TrueKind
from taureco.reco import geometry
from taureco.reco.leptons import Leptons
from taureco.reco.parameters import Columns, momentum, vector
from taureco.reco.taus import Taus
from taureco.reco.truth import (
    ELECTRON,
    MATCH_ANGLE,
    MUON,
    NEUTRINOS,
    PHOTON,
    TAU,
    TAU_NEUTRINO,
    Products,
    TrueTaus,
    decays,
    descent,
    match,
    mutual,
)

_COUNTED = {"pions": (211,), "kaons": (321,), "pi0s": (111,), "neutral_kaons": (130, 310, 311)}
_CHANNELS = {  # the numbers of pions, kaons and pi0s
    Channel.PI: (1, 0, 0),
    Channel.K: (0, 1, 0),
    Channel.PI_PI0: (1, 0, 1),
    Channel.K_PI0: (0, 1, 1),
    Channel.PI_2PI0: (1, 0, 2),
    Channel.PI_3PI0: (1, 0, 3),
    Channel.THREE_PI: (3, 0, 0),
    Channel.THREE_PI_PI0: (3, 0, 1),
}


@dataclass
class TruthRecord:
    taus: TrueTaus  # leptonic ones too
    parameters: Columns
    tau: Array  # each one's candidate: a row of the reconstructed taus, or -1
    lepton: Array  # or of the leptons


def record_truth(generated: Generated, taus: Taus, leptons: Leptons) -> TruthRecord:
    """Also adds the true values to the parameters of `taus` and `leptons`."""
    made = Products(generated, decays(generated))
    true = made.as_taus(made.modes()).take(made.has_decayed)
    is_hadronic = true.decay_mode != NO_MODE
    tau, true_of_tau, is_near_tau = _matched(
        true, is_hadronic, taus.jets.event, taus.predictions.p4
    )
    lepton, true_of_lepton, _ = _matched(true, ~is_hadronic, leptons.event, leptons.p4)
    ancestor = descent(generated, true.row)

    def kinds(event: Array, p4: Array) -> Array:
        return _true_kinds(generated, lookup(true.decay_mode, ancestor, 0), ancestor, event, p4)

    kind = kinds(taus.jets.event, taus.predictions.p4)
    kind = np.where(is_near_tau | (kind == TrueKind.TAU), TrueKind.TAU_FRAGMENT, kind)
    taus.parameters |= {
        "true_decay_mode": lookup(true.decay_mode, true_of_tau, NO_MODE),
        "true_charge": lookup(true.charge, true_of_tau, 0),
        **momentum("true", lookup(true.p4, true_of_tau, 0)),
        "true_kind": np.where(true_of_tau >= 0, TrueKind.TAU, kind),
        "true_index": _index_in_event(true.event, true_of_tau),
    }
    leptons.parameters |= {
        "true_kind": kinds(leptons.event, leptons.p4),
        "true_index": _index_in_event(true.event, true_of_lepton),
    }
    decay_vertex = lookup(generated.vertex, made.first(made.code == TAU_NEUTRINO), 0)
    parameters = {
        **{name: values[made.has_decayed] for name, values in channels_and_counts(made).items()},
        **momentum("full", generated.p4[true.row]),
        **momentum("charged", true.charged_p4),
        **momentum("neutral", true.p4 - true.charged_p4),
        **vector("vertex", generated.vertex[true.row]),
        **vector("decay_vertex", decay_vertex[made.has_decayed]),
        "mother_pdg": lookup(generated.pdg, _mothers(generated, true.row), 0),
        "generated_index": generated.object_id[true.row, INDEX],
        "tau_index": _index_in_event(taus.jets.event, tau),
        "lepton_index": _index_in_event(leptons.event, lepton),
    }
    return TruthRecord(true, parameters, tau, lepton)


def _matched(true: TrueTaus, chosen: Array, event: Array, p4: Array) -> tuple[Array, Array, Array]:
    """One to one: each true tau's candidate and each candidate's true tau, or -1; and whether a
    candidate is near one at all. Only the `chosen` true taus take part."""
    rows = np.flatnonzero(chosen)
    hardest, nearest = match(true.event[rows], true.p4[rows], event, p4)
    true_row = lookup(rows, mutual(hardest, nearest), -1)
    return renumber(np.arange(len(true)), true_row, len(true)), true_row, nearest >= 0


def _index_in_event(event: Array, rows: Array) -> Array:
    return lookup(np.arange(len(event)) - event.searchsorted(event), rows, -1)


def channels_and_counts(made: Products) -> Columns:
    counts = {name: made.count(np.isin(made.code, codes)) for name, codes in _COUNTED.items()}
    counts["photons"] = made.count(made.is_hard_photon())
    main = np.column_stack([counts["pions"], counts["kaons"], counts["pi0s"]])
    is_plain = made.count(made.is_visible & (made.code != PHOTON)) == main.sum(axis=1)
    is_plain &= counts["photons"] == 0
    channel = np.select(
        [
            made.is_leptonic & made.has(made.code == MUON),
            made.is_leptonic,
            *(is_plain & (main == numbers).all(axis=1) for numbers in _CHANNELS.values()),
        ],
        [Channel.MUON, Channel.ELECTRON, *_CHANNELS],
        Channel.OTHER,
    )
    return {"channel": channel, **counts}


def _mothers(generated: Generated, taus: Array) -> Array:
    """The row of what each tau came from, past its own earlier copies; -1 if there is none."""
    parent = np.full(len(generated.pdg) + 1, -1)
    parent[generated.daughter[::-1]] = generated.parent[::-1]
    mother = parent[taus]
    for _ in range(len(parent)):  # a record may have a loop
        if not (is_copy := np.abs(lookup(generated.pdg, mother, 0)) == TAU).any():
            break
        mother = np.where(is_copy, parent[mother], mother)
    return mother


def _true_kinds(
    generated: Generated, mode: Array, ancestor: Array, event: Array, p4: Array
) -> Array:
    """The kind of the stable particles that bring most energy into each candidate's cone. `mode`
    and `ancestor` are those of the tau that each generator particle descends from."""
    code = np.abs(generated.pdg)
    rows = np.flatnonzero((generated.status == 1) & ~np.isin(code, NEUTRINOS))
    from_hadron = mask_of(generated.daughter[code[generated.parent] > 100], len(code))[rows]
    code, from_tau = code[rows], ancestor[rows] >= 0
    kind = np.select(
        [
            from_tau & (mode[rows] != NO_MODE),
            code == ELECTRON,
            code == MUON,
            (code == PHOTON) & ~from_hadron,
        ],
        [
            TrueKind.TAU,
            np.where(from_tau, TrueKind.TAU_ELECTRON, TrueKind.ELECTRON),
            np.where(from_tau, TrueKind.TAU_MUON, TrueKind.MUON),
            TrueKind.PHOTON,
        ],
        TrueKind.HADRONS,
    )
    candidate, near = pairs_in_event(event, generated.event[rows])
    stable = generated.p4[rows]
    cosine = geometry.dot(geometry.direction(p4)[candidate], geometry.direction(stable)[near])
    energy = stable[near, ENERGY] * (cosine > np.cos(MATCH_ANGLE))
    by_kind = sum_by(candidate * len(TrueKind) + kind[near], energy, len(event) * len(TrueKind))
    return by_kind.reshape(-1, len(TrueKind)).argmax(axis=1)  # NOTHING is first, and wins a tie
