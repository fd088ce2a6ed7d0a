"""After training: temperatures, working points and the training domain."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from taureco.datasets.labelled import LabelledJets
from taureco.model.definitions import Domain
from taureco.model.domain_flags import TELLING_ENERGY, smallest_impact
from taureco.training.batches import Batch
from taureco.training.config import Config
from taureco.training.losses import task_losses
from taureco.training.networks.calibrated import CLASSIFIERS, Network

_TEMPERATURE_PRIOR = 0.3  # the width of a Gaussian on its logarithm: small samples move it little


@torch.no_grad()
def fit_temperatures(network: Network, batches: Iterable[Batch], config: Config) -> None:
    network.temperatures.fill_(1)
    results = [(network(batch.layout(), batch.inputs), batch.targets) for batch in batches]
    if not results:
        return
    outputs, targets = (
        {name: torch.cat([r[half][name] for r in results]) for name in results[0][half]}
        for half in (0, 1)
    )
    likelihood = config.model_copy(update={"focal_gamma": 0})
    for number, task in enumerate(CLASSIFIERS):
        if task not in outputs:
            continue
        count = (
            len(targets["weight"]) if task == "identity" else int((targets["identity"] == 1).sum())
        )

        def cost(log_temperature: float, task: str = task, count: int = count) -> float:
            scaled = outputs | {task: outputs[task] / np.exp(log_temperature)}
            loss = float(task_losses(scaled, targets, likelihood)[task])
            return count * loss + 0.5 * (log_temperature / _TEMPERATURE_PRIOR) ** 2

        network.temperatures[number] = np.exp(minimize_scalar(cost, bounds=(-2, 2)).x)


def measure_domain(sample: Iterable[LabelledJets], earlier: Domain | None) -> Domain:
    """Limits that hold all but one in two thousand of the training taus."""
    rows = [np.empty((3, 0))]
    for labelled in sample:
        jets = labelled.take(labelled.is_tau & (labelled.jets.energy > TELLING_ENERGY)).jets
        rows.append(np.vstack([jets.energy, smallest_impact(jets)]))
    names = ("highest_energy", "largest_impact", "largest_impact_error")
    limits = {}
    for name, values in zip(names, np.hstack(rows)):
        if (values > 0).any():
            limit = float(np.nanquantile(values, 0.9995))
            limits[name] = max(float(f"{limit:.3g}"), getattr(earlier, name, 0))
    return (earlier or Domain()).model_copy(update=limits)
