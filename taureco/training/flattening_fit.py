"""Fit the flattening, so that each working point means the same for every kind of tau.

It minimises the sum, over the working points and the datasets, of three terms:

    ((efficiency - target) / tolerance)^2   for each decay mode, energy bin and variation;
    a log(jet fakes) + b log(lepton fakes);
    a penalty for each variation that makes the fakes grow by more than half.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from taureco.core.ragged import Array, offsets_of, owners_of
from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.datasets.labelled import LabelledJets, accepted
from taureco.reco.labels import Identity
from taureco.training.batches import Batches
from taureco.training.flattening_sample import Seen, kinds_of_tau
from taureco.training.networks.calibrated import Network
from taureco.training.variations import VARIATIONS

_JET_WEIGHT, _LEPTON_WEIGHT, _GROWTH_WEIGHT, _ALLOWED_GROWTH = 14.0, 6.0, 8.0, 1.5
_FEW_FAKES_PER_TAU, _FEW_FAKES = 1e-3, 5  # to go below these is worth little, or is noise
_VARIED_JETS = 9000  # of each dataset
_PLAIN_BACKGROUND, _PLAIN_SHARE = 1e-3, 0.1  # below this tau probability, only a share is kept
_SMOOTHING = 0.15  # of a cut, in the logit of the score
_RATE, _PRIOR_WEIGHT, _STEPS_PER_ROOT_TAU, _MOST_STEPS = 0.03, 0.1, 2, 350


class _Efficiency(NamedTuple):
    rows: Array
    tolerance: float
    target: list[float]


class _Shift(NamedTuple):
    """The same jets with and without a variation."""

    rows: Array
    plain_rows: Array
    scale: float  # for taus the tolerance, and for fakes the floor under their count


class _Fakes(NamedTuple):
    rows: Array
    weight: float
    floor: float


class FlatteningProblem:
    def __init__(self, network: Network, batches: Batches) -> None:
        self._network, self._batches, self._rng = network, batches, np.random.default_rng(0)
        self._seen: list[Seen] = []
        self._weights: list[Array] = []
        self._efficiencies: list[_Efficiency] = []
        self._fakes: list[_Fakes] = []
        self._tau_shifts: list[_Shift] = []
        self._fake_shifts: list[_Shift] = []

    def add(self, sample: LabelledJets, efficiencies: Mapping[str, float]) -> None:
        """One dataset. `efficiencies` replace the nominal ones as its targets."""
        sample = sample.take(accepted(sample.labels.tau_p4) & accepted(sample.jets.p4))
        seen = Seen.by(self._network, self._batches, sample)
        is_plain = ~sample.is_tau & (seen.tau_probability < _PLAIN_BACKGROUND)
        weight = np.where(is_plain, 1 / _PLAIN_SHARE, 1)
        kept = sample.is_tau | seen.is_shown & (self._rng.random(len(sample)) * weight < 1)
        sample, seen, weight = sample.take(kept), seen.take(kept), weight[kept]

        rows, target = (
            self._store(seen, weight),
            [*(NOMINAL_EFFICIENCIES | {**efficiencies}).values()],
        )
        for chosen, tolerance in kinds_of_tau(sample, is_varied=False):
            if chosen.any():
                self._efficiencies.append(_Efficiency(rows[chosen], tolerance, target))
        identity = sample.labels.identity
        self._fakes += [
            _Fakes(rows[identity == Identity.OTHER], _JET_WEIGHT, _floor(sample)),
            _Fakes(rows[identity >= Identity.ELECTRON], _LEPTON_WEIGHT, _floor(sample)),
        ]
        some = self._rng.permutation(len(sample))[:_VARIED_JETS]
        self._add_variations(sample.take(some), seen.take(some), weight[some], rows[some])

    def _add_variations(
        self, sample: LabelledJets, plain: Seen, weight: Array, rows: Array
    ) -> None:
        for _, variation in VARIATIONS.values():
            jets = variation(sample.jets, sample.jets.lengths > 0, self._rng)
            seen = Seen.by(self._network, self._batches, replace(sample, jets=jets))
            if np.allclose(seen.logits, plain.logits, atol=1e-3):  # as without clusters in Delphes
                continue
            varied, is_fake = self._store(seen, weight), ~sample.is_tau
            self._fake_shifts.append(_Shift(varied[is_fake], rows[is_fake], _floor(sample)))
            for chosen, tolerance in kinds_of_tau(sample, is_varied=True):
                if chosen.any():
                    self._tau_shifts.append(_Shift(varied[chosen], rows[chosen], tolerance))

    def _store(self, seen: Seen, weight: Array) -> Array:
        start = sum(map(len, self._seen))
        self._seen.append(seen)
        self._weights.append(weight * seen.is_shown)
        return start + np.arange(len(seen))

    def solve(self) -> None:
        flattening = self._network.flattening
        assert flattening is not None
        if not (self._efficiencies and self._tau_shifts):
            return
        seen, cost = Seen.concatenate(self._seen), self._cost()
        logits, circumstances = torch.from_numpy(seen.logits), torch.from_numpy(seen.circumstances)
        cuts = torch.logit(1 - torch.tensor([*NOMINAL_EFFICIENCIES.values()]))
        taus = max(len(group.rows) for group in self._efficiencies)
        steps = min(int(_STEPS_PER_ROOT_TAU * taus**0.5) + 10, _MOST_STEPS)

        torch.manual_seed(0)
        flattening.reset()
        flattening.requires_grad_(True)
        optimiser = torch.optim.Adam(flattening.parameters(), _RATE)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.2)
        for _ in range(steps):
            score = flattening(logits, circumstances)
            passes = torch.sigmoid((torch.logit(score, 1e-6) - cuts) / _SMOOTHING)
            prior = flattening.hidden.weight.square().sum() + flattening.shape.weight.square().sum()
            optimiser.zero_grad()
            (cost(passes) + _PRIOR_WEIGHT * prior).backward()
            optimiser.step()
            schedule.step()
        flattening.requires_grad_(False)

    def _cost(self) -> Callable[[Tensor], Tensor]:
        """As a function of how far each jet passes each working point, from 0 to 1."""
        weights = np.concatenate(self._weights)
        tau_rows, tolerances, targets = zip(*self._efficiencies)
        fake_rows, fake_weights, floors = zip(*self._fakes)
        varied_taus, plain_taus, shift_tolerances = zip(*self._tau_shifts)
        varied_fakes, plain_fakes, shift_floors = zip(*self._fake_shifts)
        groups = tau_rows, fake_rows, varied_taus, plain_taus, varied_fakes, plain_fakes
        totals = _summing([rows for group in groups for rows in group], weights)
        target, size, shift_size = torch.tensor(targets), _sizes(tau_rows), _sizes(varied_taus)
        variance = _column(tolerances) ** 2 + target * (1 - target) / size
        # A variation moves about a tenth of the taus across a cut, one way or the other.
        shift_variance = _column(shift_tolerances) ** 2 + 0.1 / shift_size

        def cost(passes: Tensor) -> Tensor:
            taus, fakes, taus_after, taus_before, fakes_after, fakes_before = torch.sparse.mm(
                totals, passes
            ).split([len(group) for group in groups])
            floor = _column(shift_floors)
            growth = ((fakes_after + floor) / (fakes_before + floor) / _ALLOWED_GROWTH).log().relu()
            return (
                ((taus / size - target) ** 2 / variance).sum()
                + (((taus_after - taus_before) / shift_size) ** 2 / shift_variance).sum()
                + (_column(fake_weights) * (fakes + _column(floors)).log()).sum()
                # It saturates, since some inputs leave no way to tell leptons from pions.
                + _GROWTH_WEIGHT * (growth**2 / (0.25 + growth**2)).sum()
            )

        return cost


def _floor(sample: LabelledJets) -> float:
    return _FEW_FAKES + _FEW_FAKES_PER_TAU * np.count_nonzero(sample.is_tau)


def _column(values: Sequence[float]) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)[:, None]


def _sizes(groups: Sequence[Array]) -> Tensor:
    return _column([len(rows) for rows in groups])


def _summing(groups: Sequence[Array], weights: Array) -> Tensor:
    """A sparse matrix whose product with per-jet values is their weighted sum in each group."""
    rows, offsets = np.concatenate(groups), offsets_of(np.array([len(g) for g in groups]))
    places = torch.from_numpy(np.array([owners_of(offsets), rows]))
    values = torch.from_numpy(weights[rows].astype(np.float32))
    shape = len(groups), len(weights)
    return torch.sparse_coo_tensor(places, values, shape, check_invariants=False).coalesce()
