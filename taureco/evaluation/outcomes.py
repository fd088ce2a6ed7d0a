"""A model's predictions set beside the truth."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.ragged import Array, Table, lookup, sum_by
from taureco.datasets.labelled import LabelledJets, accepted
from taureco.errors import InputError
from taureco.evaluation.selections import LOWEST_PT_2023, above_pt_2023, selected
from taureco.model.model import Model
from taureco.reco import geometry
from taureco.reco.hps import offset
from taureco.reco.jets import Jets
from taureco.reco.truth import match

_FAILS_EVERY_CUT = -1.0


@dataclass
class JetOutcomes(Table):
    """What is known of a candidate, be it a tau or not."""

    score: Array
    p4: Array  # the model's
    jet_p4: Array
    radius: Array  # the constituents' mean distance from the axis in θ and φ, weighted by pT
    particles: Array
    nearby_energy: Array  # of other jets within 1.2 rad, weighted by their closeness


@dataclass
class TauOutcomes(JetOutcomes):
    """Per true tau. A lost one has a score of minus infinity, and no mode or charge."""

    true_p4: Array
    true_mode: Array
    true_charge: Array
    mode: Array
    mode_confidence: Array
    charge: Array
    charge_confidence: Array
    pt_error: Array

    @property
    def is_found(self) -> Array:
        return np.isfinite(self.score)

    @property
    def has_wrong_charge(self) -> Array:
        return self.charge != self.true_charge


@dataclass
class FakeOutcomes(JetOutcomes):
    """Per candidate that is not near a true tau."""

    gen_jet_p4: Array  # zero without a match


@dataclass
class Outcomes:
    taus: TauOutcomes
    fakes: FakeOutcomes
    events: int  # zero if the sample does not tell


@dataclass
class Samples:
    """One model's outcomes on each sample."""

    signal: Outcomes
    background: Outcomes  # the signal itself, if there is no other
    other_signal: Outcomes | None = None
    training: Outcomes | None = None


def compare(model: Model, sample: Iterable[LabelledJets], selection: str = "inclusive") -> Outcomes:
    parts, events, last_event, has_events = [], 0, -1, True
    for labelled in sample:
        numbers = labelled.jets.event
        has_events &= labelled.events != 0 or not len(numbers)
        events += labelled.events or int(np.count_nonzero(np.diff(numbers, prepend=last_event)))
        last_event = numbers[-1] if len(numbers) else last_event
        parts.append(_compare_chunk(model, labelled, selection))
    if not parts:
        raise InputError("a sample holds no jets; give one that does")
    taus, fakes = zip(*parts)
    return Outcomes(
        TauOutcomes.concatenate(taus), FakeOutcomes.concatenate(fakes), events * has_events
    )


def _shapes(jets: Jets) -> dict[str, Array]:
    jets = jets.with_tokens(jets.is_constituent)
    pt, distance = (
        geometry.pt(jets.tokens.p4),
        np.hypot(*offset(jets.tokens.p4, jets.p4[jets.owner])),
    )
    moment, total = (sum_by(jets.owner, values, len(jets)) for values in (pt * distance, pt))
    return {
        "jet_p4": jets.p4,
        "radius": moment / np.maximum(total, geometry.TINY),
        "particles": jets.lengths,
        "nearby_energy": jets.surrounding("far_energy"),
    }


def _compare_chunk(
    model: Model, labelled: LabelledJets, selection: str
) -> tuple[TauOutcomes, FakeOutcomes]:
    labelled = selected(labelled, selection)
    if selection == "authors-2023":
        labelled = above_pt_2023(labelled)
    truth, candidates = (
        labelled.labels.take(labelled.is_tau),
        labelled.take(labelled.jets.lengths > 0),
    )
    found = model.predict(candidates.jets)
    if (is_broken := ~found.is_finite()).any():  # `run` leaves these out
        for values in vars(found).values():
            values[is_broken] = 0
        found.score[is_broken], found.p4[is_broken] = (
            _FAILS_EVERY_CUT,
            candidates.jets.p4[is_broken],
        )
    if selection == "authors-2023":  # its cuts hold for what the model makes of a jet, too
        found.score[(geometry.pt(found.p4) <= LOWEST_PT_2023) | ~accepted(found.p4)] = (
            _FAILS_EVERY_CUT
        )
    if selection != "inclusive":
        jet, is_fake = np.flatnonzero(candidates.is_tau), ~candidates.is_tau
    else:
        # Matched again, since a model's momentum may point elsewhere than its jet.
        event = np.diff(labelled.jets.event, prepend=labelled.jets.event[:1]).astype(bool).cumsum()
        jet, nearest = match(
            event[labelled.is_tau], truth.tau_p4, event[labelled.jets.lengths > 0], found.p4
        )
        is_fake, inside = (nearest < 0) & accepted(found.p4), accepted(truth.tau_p4)
        truth, jet = truth.take(inside), jet[inside]
    columns = {"p4": found.p4, **_shapes(candidates.jets)}
    taus = TauOutcomes(
        **{name: lookup(values, jet, 0) for name, values in columns.items()},
        true_p4=truth.tau_p4,
        true_mode=truth.decay_mode,
        true_charge=truth.tau_charge,
        score=lookup(found.score, jet, -np.inf),
        mode=lookup(found.decay_mode, jet, NO_MODE),
        mode_confidence=lookup(found.mode_probabilities.max(axis=1), jet, 0),
        charge=lookup(found.charge, jet, 0),
        charge_confidence=lookup(0.5 + np.abs(found.positive_probability - 0.5), jet, 0),
        pt_error=lookup(found.pt_error, jet, 0),
    )
    fakes = FakeOutcomes(score=found.score, gen_jet_p4=candidates.labels.gen_jet_p4, **columns)
    return taus, fakes.take(is_fake)
