"""Score thresholds for the nominal efficiencies, with the rates that they give."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.datasets.labelled import LabelledJets
from taureco.evaluation.metrics import threshold_for
from taureco.evaluation.outcomes import compare
from taureco.model.model import Model
from taureco.model.spec import Spec, WorkingPoint


def measure_working_points(
    model: Model, sample: Iterable[LabelledJets], kept: Mapping[str, WorkingPoint] | None = None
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
        threshold = kept[name].threshold if kept and name in kept else threshold
        points[name] = WorkingPoint(
            threshold=threshold,
            efficiency=round(float(np.mean(taus >= threshold)), 4),
            fake_rate=float(f"{np.mean(others >= threshold):.3g}") if len(others) else None,
        )
    return points


def with_working_points(
    model: Model, sample: Callable[[], Iterable[LabelledJets]], kept: Spec | None, blind_too: bool
) -> Spec:
    """The model's spec with measured working points; `blind_too` for `ignore_lifetime`."""
    points = {
        "working_points": measure_working_points(
            model, sample(), kept.working_points if kept else None
        )
    }
    if blind_too:
        blind, old = (
            replace(model, ignores_lifetime=True),
            kept.lifetime_blind_points if kept else None,
        )
        points["lifetime_blind_points"] = measure_working_points(blind, sample(), old)
    return model.spec.model_copy(update=points)
