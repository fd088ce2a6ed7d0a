"""Score thresholds for the nominal efficiencies, with the rates that they give."""

from collections.abc import Iterable, Mapping

import numpy as np

from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.datasets.labelled import LabelledJets
from taureco.evaluation.metrics import threshold_for
from taureco.evaluation.outcomes import compare
from taureco.model.model import Model
from taureco.model.spec import WorkingPoint


def measure_working_points(
    model: Model, sample: Iterable[LabelledJets], kept: Mapping[str, float] | None = None
) -> dict[str, WorkingPoint]:
    """An efficiency that is out of reach gets the loosest cut above zero. The `kept`
    thresholds stay, and only their rates are measured."""
    outcomes = compare(model, sample, "authors" if model.spec.rejects_leptons else "inclusive")
    taus, others = outcomes.taus.score, outcomes.fakes.score
    if not (taus > 0).any():
        return {}
    points = {}
    for name, nominal in NOMINAL_EFFICIENCIES.items():
        threshold = max(threshold_for(taus, nominal), float(taus[taus > 0].min()))
        threshold = (kept or {}).get(name, threshold)
        points[name] = WorkingPoint(
            threshold=threshold,
            efficiency=round(float(np.mean(taus >= threshold)), 4),
            fake_rate=float(f"{np.mean(others >= threshold):.3g}") if len(others) else None,
        )
    return points
