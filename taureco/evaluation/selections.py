"""Which jets count as signal and as background in the papers."""

from dataclasses import replace

import numpy as np

from taureco.core.events import Kind
from taureco.datasets.labelled import LabelledJets
from taureco.reco import geometry
from taureco.reco.baselines import count_kind
from taureco.reco.labels import Identity

LOWEST_PT_2023 = 20  # GeV
_SIGNAL, _BACKGROUND, _OUTSIDE = 1, 0, -1  # the values of `Labels.paper_class`


def selected(labelled: LabelledJets, selection: str) -> LabelledJets:
    """`inclusive` keeps every row, lost taus too. No selection here cuts on pT."""
    if selection == "authors-2023":
        labelled = _with_reconstructed_leptons(labelled)
    return labelled if selection == "inclusive" else labelled.in_authors_selection()


def _with_reconstructed_leptons(labelled: LabelledJets) -> LabelledJets:
    """Undo the 2026 paper's veto, which is part of `paper_class`.

    The 2023 paper vetoes generator jets only, and a jet that matches a vetoed one has none.
    """
    labels, event = labelled.labels, labelled.jets.event
    has_lepton = count_kind(labelled.jets, Kind.ELECTRON, Kind.MUON) > 0
    is_vetoed = (labels.paper_class == _OUTSIDE) & has_lepton
    is_vetoed &= geometry.pt(labels.gen_jet_p4) > 0
    in_background = np.isin(event, event[labels.paper_class == _BACKGROUND])
    classes = labels.paper_class.copy()
    classes[is_vetoed & (labels.identity == Identity.TAU)] = _SIGNAL
    classes[is_vetoed & in_background] = _BACKGROUND
    return replace(labelled, labels=replace(labels, paper_class=classes))


def above_pt_2023(labelled: LabelledJets) -> LabelledJets:
    """Jets that are above the 2023 paper's cut, as is the tau or generator jet behind them."""
    labels = labelled.labels
    true_p4 = np.where(labelled.is_tau[:, None], labels.tau_p4, labels.gen_jet_p4)
    lower = np.minimum(geometry.pt(true_p4), geometry.pt(labelled.jets.p4))
    return labelled.take(lower > LOWEST_PT_2023)
