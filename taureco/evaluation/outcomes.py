"""A model's predictions set beside the truth."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.ragged import Array, Table, lookup
from taureco.datasets.labelled import LabelledJets, accepted
from taureco.errors import InputError
from taureco.model.model import Model
from taureco.reco.truth import match


@dataclass
class TauOutcomes(Table):
    """Per true tau. A lost one has a score of minus infinity, and no mode or charge."""

    true_p4: Array
    true_mode: Array
    true_charge: Array
    score: Array
    mode: Array
    mode_confidence: Array
    charge: Array
    charge_confidence: Array
    p4: Array
    pt_error: Array
    jet_p4: Array

    @property
    def is_found(self) -> Array:
        return np.isfinite(self.score)


@dataclass
class FakeOutcomes(Table):
    """Per candidate that is not near a true tau."""

    score: Array
    p4: Array
    gen_jet_p4: Array


@dataclass
class Outcomes:
    taus: TauOutcomes
    fakes: FakeOutcomes
    events: int


def compare(model: Model, sample: Iterable[LabelledJets], selection: str = "inclusive") -> Outcomes:
    parts, events, last_event = [], 0, -1
    for labelled in sample:
        numbers = labelled.jets.event
        events += labelled.events or int(np.count_nonzero(np.diff(numbers, prepend=last_event)))
        last_event = numbers[-1] if len(numbers) else last_event
        parts.append(_compare_chunk(model, labelled, selection))
    if not parts:
        raise InputError("a sample holds no jets; give one that does")
    taus, fakes = zip(*parts)
    return Outcomes(TauOutcomes.concatenate(taus), FakeOutcomes.concatenate(fakes), events)


def _compare_chunk(
    model: Model, labelled: LabelledJets, selection: str
) -> tuple[TauOutcomes, FakeOutcomes]:
    if selection == "authors":
        labelled = labelled.in_authors_selection()
    truth, candidates = (
        labelled.labels.take(labelled.is_tau),
        labelled.take(labelled.jets.lengths > 0),
    )
    found = model.predict(candidates.jets)
    if selection == "authors":
        jet, is_fake = np.flatnonzero(candidates.is_tau), ~candidates.is_tau
    else:
        # Matched again, since a model's momentum may point elsewhere than its jet.
        event = np.diff(labelled.jets.event, prepend=labelled.jets.event[:1]).astype(bool).cumsum()
        jet, nearest = match(
            event[labelled.is_tau], truth.tau_p4, event[labelled.jets.lengths > 0], found.p4
        )
        is_fake, inside = (nearest < 0) & accepted(found.p4), accepted(truth.tau_p4)
        truth, jet = truth.take(inside), jet[inside]
    taus = TauOutcomes(
        true_p4=truth.tau_p4,
        true_mode=truth.decay_mode,
        true_charge=truth.tau_charge,
        score=lookup(found.score, jet, -np.inf),
        mode=lookup(found.decay_mode, jet, NO_MODE),
        mode_confidence=lookup(found.mode_probabilities.max(axis=1), jet, 0),
        charge=lookup(found.charge, jet, 0),
        charge_confidence=lookup(0.5 + np.abs(found.positive_probability - 0.5), jet, 0),
        p4=lookup(found.p4, jet, 0),
        pt_error=lookup(found.pt_error, jet, 0),
        jet_p4=lookup(candidates.jets.p4, jet, 0),
    )
    fakes = FakeOutcomes(found.score, found.p4, candidates.labels.gen_jet_p4)
    return taus, fakes.take(is_fake)
