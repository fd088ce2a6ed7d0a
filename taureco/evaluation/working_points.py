"""Score thresholds for the nominal efficiencies, with the rates that they give."""

from collections.abc import Iterable

import numpy as np

from taureco.datasets.labelled import LabelledJets, accepted
from taureco.model.model import Model
from taureco.model.spec import NOMINAL_EFFICIENCIES, WorkingPoint


def measure_working_points(model: Model, sample: Iterable[LabelledJets]) -> dict[str, WorkingPoint]:
    """Lost taus count against the efficiency. One that is out of reach gets the loosest cut."""
    signal, background = [np.empty(0)], [np.empty(0)]
    for labelled in sample:
        score, found = np.zeros(len(labelled)), np.flatnonzero(labelled.jets.lengths)
        score[found] = model.predict(labelled.jets.take(found)).score
        signal.append(score[labelled.is_tau & accepted(labelled.labels.tau_p4)])
        background.append(score[labelled.is_background & accepted(labelled.jets.p4)])
    taus, others = np.concatenate(signal), np.concatenate(background)
    if not (taus > 0).any():
        return {}
    points = {}
    for name, nominal in NOMINAL_EFFICIENCIES.items():
        threshold = max(np.quantile(taus, 1 - nominal, method="lower"), taus[taus > 0].min())
        points[name] = WorkingPoint(
            threshold=float(threshold),
            efficiency=round(float(np.mean(taus >= threshold)), 4),
            fake_rate=float(f"{np.mean(others >= threshold):.3g}") if len(others) else None,
        )
    return points
