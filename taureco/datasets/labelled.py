"""Jets together with their truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from taureco.core.decay_modes import NO_MODE
from taureco.core.events import Events, Z
from taureco.core.ragged import Array
from taureco.reco import geometry
from taureco.reco.candidates import build_jets
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jets import SURROUNDINGS, Jets
from taureco.reco.labels import Identity, Labels, label_jets

ACCEPTANCE_DEGREES = 10


def accepted(p4: Array) -> Array:
    """Whether 10 < theta < 170 degrees. A missing (zero) four-momentum counts as inside."""
    return np.abs(geometry.direction(p4)[:, Z]) < np.cos(np.radians(ACCEPTANCE_DEGREES))


@dataclass
class LabelledJets:
    """A true tau that has no jet to itself is a row without tokens."""

    jets: Jets
    labels: Labels
    events: int | None = None  # how many it was made from, if it is all of them

    def __len__(self) -> int:
        return len(self.jets)

    def take(self, rows: Array) -> "LabelledJets":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return LabelledJets(self.jets.take(rows), self.labels.take(rows))

    @staticmethod
    def concatenate(parts: Sequence["LabelledJets"]) -> "LabelledJets":
        labels = Labels.concatenate([part.labels for part in parts])
        return LabelledJets(Jets.concatenate([part.jets for part in parts]), labels)

    @property
    def is_tau(self) -> Array:
        return self.labels.identity == Identity.TAU

    @property
    def is_background(self) -> Array:
        """Neither a tau nor a piece of one."""
        return self.labels.decay_mode == NO_MODE

    def in_authors_selection(self) -> "LabelledJets":
        """Their lepton-free jets within the acceptance, labelled by their matching."""
        labels = self.labels
        inside = accepted(self.jets.p4) & accepted(labels.gen_jet_p4)
        chosen = self.take((labels.paper_class >= 0) & inside)
        chosen.labels.identity = chosen.labels.paper_class
        chosen.labels.decay_mode[chosen.labels.paper_class == 0] = NO_MODE
        return chosen


def labelled_jets(events: Events, definition: JetDefinition) -> LabelledJets:
    jets = build_jets(events, definition)
    labels, lost = label_jets(events, jets, definition)
    count = len(lost)
    nothing = np.zeros((count, 4))
    empty = Jets(
        lost.event,
        nothing,
        np.zeros((count, len(SURROUNDINGS))),
        jets.tokens.take(slice(0)),
        jets.owner[:0],
    )
    missed = Labels(
        np.full(count, Identity.TAU),
        lost.decay_mode,
        lost.charge,
        lost.p4,
        nothing,
        np.full(count, -1),
    )
    both = LabelledJets.concatenate([LabelledJets(jets, labels), LabelledJets(empty, missed)])
    return replace(both.take(both.jets.event.argsort(kind="stable")), events=events.size)
