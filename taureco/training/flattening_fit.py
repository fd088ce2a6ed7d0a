"""Fit the flattening, so that each working point means the same for every kind of tau.

It minimises the sum, over the cuts and the datasets, of

    huber((efficiency - target) / tolerance)   for each decay mode, energy bin and variation;
    a log(jet fakes) + b log(lepton fakes);
    a penalty for each variation that makes the fakes grow by more than half.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from taureco.core.ragged import Array
from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.datasets.labelled import LabelledJets, accepted
from taureco.reco.labels import Identity
from taureco.training.batches import Batches
from taureco.training.flattening_sample import Seen, kinds_of_tau
from taureco.training.networks.calibrated import Network
from taureco.training.networks.flattening import EFFICIENCIES, Flattening
from taureco.training.variations import VARIATIONS

_JET_WEIGHT, _LEPTON_WEIGHT, _GROWTH_WEIGHT, _ALLOWED_GROWTH = 20.0, 7.0, 14.0, 1.5
_FEW_FAKES_PER_TAU, _FEW_FAKES = 1e-3, 5  # to go below these is worth little, or is noise
_VARIED_JETS, _VARIATIONS_PER_STEP = 8000, 3  # of each dataset
_CROSSING = 0.1  # about this share of the taus cross a cut under a variation, either way
_PLAIN_BACKGROUND, _PLAIN_SHARE = 1e-3, 0.1  # below this tau probability, only a share is kept
_SMOOTHING = 0.2  # of a cut, in the discriminant
_RATE, _PRIOR_WEIGHT, _STEPS_PER_ROOT_TAU, _MOST_STEPS = 0.03, 0.3, 5, 500


class FlatteningProblem:
    def __init__(self, network: Network, batches: Batches) -> None:
        self._network, self._batches, self._rng = network, batches, np.random.default_rng(0)
        self._datasets: list[_Dataset] = []

    def add(self, sample: LabelledJets, efficiencies: Mapping[str, float]) -> None:
        """One dataset. `efficiencies` replace the nominal ones as its targets."""
        sample = sample.take(accepted(sample.labels.tau_p4) & accepted(sample.jets.p4))
        seen = self._see(sample)
        is_plain = ~sample.is_tau & (seen.tau_probability < _PLAIN_BACKGROUND)
        weight = np.where(is_plain, 1 / _PLAIN_SHARE, 1)
        kept = sample.is_tau | seen.is_shown & (self._rng.random(len(sample)) * weight < 1)
        kept = self._rng.permutation(np.flatnonzero(kept))  # the first ones are then a fair sample
        sample, seen = sample.take(kept), seen.take(kept)
        some, varied = sample.take(np.arange(len(sample))[:_VARIED_JETS]), []
        if not some.is_tau.any():
            return
        for _, variation in VARIATIONS.values():
            found = self._see(
                replace(some, jets=variation(some.jets, some.jets.lengths > 0, self._rng))
            )
            if not np.allclose(found.logits, seen.logits[: len(some)], atol=1e-3):
                varied.append(found)
        instead = {NOMINAL_EFFICIENCIES[name]: value for name, value in efficiencies.items()}
        targets = [instead.get(nominal, nominal) for nominal in EFFICIENCIES]
        groups = (
            _Groups(sample, weight[kept], False),
            _Groups(some, weight[kept][: len(some)], True),
        )
        self._datasets.append(_Dataset(seen, varied, *groups, torch.tensor(targets)))

    def _see(self, labelled: LabelledJets) -> Seen:
        return Seen.by(self._network, self._batches, labelled)

    def solve(self) -> None:
        flattening = self._network.flattening
        assert flattening is not None
        if not self._datasets:
            return
        # Adam needs inputs of one scale; the first layer takes that over at the end.
        everything = np.concatenate(
            [d.plain.circumstances[d.plain.is_shown] for d in self._datasets]
        )
        mean, spread = everything.mean(axis=0), everything.std(axis=0) + 0.1
        for seen in (seen for d in self._datasets for seen in (d.plain, *d.varied)):
            seen.circumstances = (seen.circumstances - mean) / spread
        taus = max(float(dataset.groups.sizes.max()) for dataset in self._datasets)
        self._minimise(flattening, min(int(_STEPS_PER_ROOT_TAU * taus**0.5) + 10, _MOST_STEPS))
        flattening.hidden.weight /= torch.from_numpy(spread)
        flattening.hidden.bias.sub_(flattening.hidden.weight @ torch.from_numpy(mean))

    def _minimise(self, flattening: Flattening, steps: int) -> None:
        torch.manual_seed(0)
        flattening.reset()
        flattening.requires_grad_(True)
        optimiser = torch.optim.Adam(flattening.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
        for _ in range(steps):
            optimiser.zero_grad()
            weights = flattening.hidden.weight, flattening.shape.weight
            cost = _PRIOR_WEIGHT * sum(weight.square().sum() for weight in weights)
            torch.stack([d.cost(flattening, self._rng) for d in self._datasets]).sum().add(
                cost
            ).backward()
            optimiser.step()
            schedule.step()
        flattening.requires_grad_(False)


class _Groups:
    """Matrices whose product with [jets, cuts] gives efficiencies, and numbers of fakes."""

    def __init__(self, labelled: LabelledJets, weight: Array, is_varied: bool) -> None:
        masks, tolerances = zip(*(g for g in kinds_of_tau(labelled, is_varied) if g[0].any()))
        self.tolerances = torch.tensor(tolerances)[:, None]
        self.sizes = torch.tensor(np.array(masks)).sum(dim=1, keepdim=True)
        self.taus = torch.tensor(np.array(masks)) / self.sizes
        identity = labelled.labels.identity
        kinds = np.array([identity == Identity.OTHER, identity >= Identity.ELECTRON])
        self.fakes = torch.tensor(kinds * weight, dtype=torch.float32)  # jets, and leptons
        self.few_fakes = _FEW_FAKES + _FEW_FAKES_PER_TAU * int(labelled.is_tau.sum())


@dataclass
class _Dataset:
    plain: Seen
    varied: list[Seen]  # its first jets, under each variation that changes them
    groups: _Groups
    varied_groups: _Groups
    targets: Tensor

    def cost(self, flattening: Flattening, rng: np.random.Generator) -> Tensor:
        """With a few of the variations standing for all of them."""
        passes, groups, targets = _passes(flattening, self.plain), self.groups, self.targets
        variance = groups.tolerances**2 + targets * (1 - targets) / groups.sizes
        cost = _huber((groups.taus @ passes - targets) ** 2 / variance)
        log_fakes = (groups.fakes @ passes + groups.few_fakes).log().sum(dim=1)
        cost = cost + log_fakes @ torch.tensor([_JET_WEIGHT, _LEPTON_WEIGHT])
        chosen = rng.permutation(len(self.varied))[:_VARIATIONS_PER_STEP]
        for number in chosen:
            after = _passes(flattening, self.varied[number])
            cost = cost + self._shift(passes[: len(after)], after) * len(self.varied) / len(chosen)
        return cost

    def _shift(self, before: Tensor, after: Tensor) -> Tensor:
        groups = self.varied_groups
        variance = groups.tolerances**2 + _CROSSING / groups.sizes
        # Detached, since more fakes without the variation are no cure.
        allowed = _ALLOWED_GROWTH * ((groups.fakes @ before.detach()).sum(0) + groups.few_fakes)
        growth = (((groups.fakes @ after).sum(0) + groups.few_fakes) / allowed).log().relu()
        # It saturates, since some inputs leave no way to tell leptons from pions.
        penalty = _GROWTH_WEIGHT * (growth**2 / (0.5 + growth**2)).sum()
        return _huber((groups.taus @ (after - before)) ** 2 / variance) + penalty


def _passes(flattening: Flattening, seen: Seen) -> Tensor:
    """[jets, cuts], from 0 to 1."""
    logits, circumstances, is_shown = map(torch.from_numpy, vars(seen).values())
    return torch.sigmoid(flattening.margins(logits, circumstances) / _SMOOTHING) * is_shown[:, None]


def _huber(chi2: Tensor) -> Tensor:
    """The sum of about chi2 up to 2 sigma, and linear beyond: some targets are out of reach."""
    return (8 * ((1 + chi2 / 4).sqrt() - 1)).sum()
