"""Fit the flattening, so that each working point means the same for every kind of tau.

It minimises, over the working points w,

    sum over groups g of ((efficiency_gw - target_gw) / tolerance_g)^2
    + sum over datasets and variations of a log(jet fakes_w) + b log(lepton fakes_w).

A group is the taus of one dataset with one decay mode, in one energy bin, or under one variation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from taureco.core.decay_modes import DecayMode
from taureco.core.events import ENERGY
from taureco.core.ragged import Array, Table, offsets_of, owners_of
from taureco.core.working_points import NOMINAL_EFFICIENCIES
from taureco.datasets.labelled import LabelledJets, accepted
from taureco.reco.labels import Identity
from taureco.training.batches import Batches
from taureco.training.networks.calibrated import Network
from taureco.training.networks.flattening import Flattening
from taureco.training.variations import VARIATIONS

_NOMINAL = torch.tensor(list(NOMINAL_EFFICIENCIES.values()))
_ENERGY_EDGES = (5, 10, 15, 20, 30, 40, 60, np.inf)
_BUSY = 3.0  # GeV of other jets' energy nearby
# In efficiency. Where a group has few taus, its statistical error is added.
_OVERALL, _BY_MODE, _BY_ENERGY, _BY_BOTH, _WHEN_BUSY, _VARIED = 0.01, 0.02, 0.02, 0.04, 0.02, 0.02
_JET_WEIGHT, _LEPTON_WEIGHT = 6.0, 3.0
_FEW_FAKES_PER_TAU, _FEW_FAKES = 1e-3, 5  # to go below these is worth little, or is noise
_VARIED_JETS = 40_000  # of each dataset, for each variation
_PLAIN_BACKGROUND, _PLAIN_SHARE = 1e-3, 0.1  # below this tau probability, only a share is kept
_SMOOTHING = 0.15  # of a cut, in the logit of the score
_RATE, _PRIOR_WEIGHT, _STEPS_PER_ROOT_TAU, _MOST_STEPS = 0.02, 0.02, 3, 500


@dataclass
class _Seen(Table):
    """Jets as the flattening sees them, with their truth."""

    logits: Array
    circumstances: Array
    is_shown: Array  # to the network; no other jet passes
    identity: Array
    decay_mode: Array
    energy: Array  # the true tau's
    is_busy: Array
    weight: Array


@dataclass
class _Problem:
    parts: list[_Seen] = field(default_factory=list)
    # For each group of taus: its rows, its tolerance, and the group that it is to be like, or -1.
    groups: list[tuple[Array, float, int]] = field(default_factory=list)
    # For each kind of fake: its rows, the weight of its term, and the floor under its count.
    fakes: list[tuple[Array, float, float]] = field(default_factory=list)

    def add(self, seen: _Seen, plain: dict[str, int], is_varied: bool) -> None:
        """`plain` has the groups of the same dataset without a variation, by name."""
        start, is_tau = sum(map(len, self.parts)), seen.identity == Identity.TAU
        self.parts.append(seen)
        for name, chosen, tolerance in _kinds_of_tau(seen, is_varied):
            if len(rows := np.flatnonzero(chosen & is_tau)):
                like = plain.setdefault(name, len(self.groups))
                self.groups.append((start + rows, tolerance, like if is_varied else -1))
        share = 1 / len(VARIATIONS) if is_varied else 1
        floor = _FEW_FAKES + _FEW_FAKES_PER_TAU * np.count_nonzero(is_tau)
        for weight, is_fake in (
            (_JET_WEIGHT, seen.identity == Identity.OTHER),
            (_LEPTON_WEIGHT, seen.identity >= Identity.ELECTRON),
        ):
            self.fakes.append((start + np.flatnonzero(is_fake), share * weight, floor))


def fit_flattening(network: Network, batches: Batches, samples: Sequence[LabelledJets]) -> None:
    """`samples` are the validation jets of each dataset."""
    problem, rng = _Problem(), np.random.default_rng(0)
    for sample in samples:
        plain: dict[str, int] = {}
        problem.add(_look(network, batches, sample, rng), plain, is_varied=False)
        for labelled in _varied(sample, rng):
            problem.add(_look(network, batches, labelled, rng), plain, is_varied=True)
    assert network.flattening is not None
    if problem.groups:
        _minimise(network.flattening, problem)


def _varied(sample: LabelledJets, rng: np.random.Generator) -> Iterator[LabelledJets]:
    for _, variation in VARIATIONS.values():
        some = sample.take(rng.permutation(len(sample))[:_VARIED_JETS])
        yield replace(some, jets=variation(some.jets, some.jets.lengths > 0, rng))


def _kinds_of_tau(seen: _Seen, is_varied: bool) -> Iterator[tuple[str, Array, float]]:
    is_hard = seen.energy > _ENERGY_EDGES[0]
    yield "all", np.ones(len(seen), bool), _VARIED if is_varied else _OVERALL
    bins = {
        low: (seen.energy > low) & (seen.energy <= high) for low, high in pairwise(_ENERGY_EDGES)
    }
    for mode in set(DecayMode) - {DecayMode.RARE}:
        in_mode = seen.decay_mode == mode
        yield mode.label, in_mode, 2 * _VARIED if is_varied else _BY_MODE
        if not is_varied:
            yield from ((f"{mode.label} {e}", in_mode & bins[e], _BY_BOTH) for e in bins)
    if not is_varied:
        yield from ((f"{low} GeV", in_bin, _BY_ENERGY) for low, in_bin in bins.items())
        yield "busy", is_hard & seen.is_busy, _WHEN_BUSY


@torch.no_grad()
def _look(
    network: Network, batches: Batches, labelled: LabelledJets, rng: np.random.Generator
) -> _Seen:
    labelled = labelled.take(accepted(labelled.labels.tau_p4) & accepted(labelled.jets.p4))
    labels, count = labelled.labels, len(labelled)
    assert network.flattening is not None
    logits = np.zeros((count, Identity.MUON + 1), np.float32)
    circumstances = np.zeros((count, network.flattening.hidden.in_features), np.float32)
    shown = batches.in_packed_order(labelled, batches.usable(labelled))
    for rows in np.array_split(shown, len(shown) // 2048 + 1) if len(shown) else ():
        batch = batches.batch(labelled.take(rows))
        layout = batch.layout()
        assert layout is not None
        outputs = network(layout, batch.inputs)
        logits[rows] = outputs["identity"]
        circumstances[rows] = Flattening.circumstances(layout, batch.inputs, outputs["decay_mode"])
    is_shown = np.isin(np.arange(count), shown)
    probability = torch.from_numpy(logits).softmax(dim=1)[:, Identity.TAU].numpy()
    is_plain = ~labelled.is_tau & (probability < _PLAIN_BACKGROUND)
    seen = _Seen(
        logits=logits,
        circumstances=circumstances,
        is_shown=is_shown,
        identity=labels.identity,
        decay_mode=labels.decay_mode,
        energy=labels.tau_p4[:, ENERGY],
        is_busy=labelled.jets.surrounding("far_energy") > _BUSY,
        weight=np.where(is_plain, 1 / _PLAIN_SHARE, 1),
    )
    return seen.take(labelled.is_tau | is_shown & (rng.random(count) * seen.weight < 1))


def _totals(groups: Sequence[Array], weights: Array) -> Tensor:
    """A sparse matrix whose product with per-jet values is their weighted sum in each group."""
    rows, offsets = np.concatenate(groups), offsets_of(np.array([len(g) for g in groups]))
    places = torch.from_numpy(np.array([owners_of(offsets), rows]))
    values = torch.from_numpy(weights[rows].astype(np.float32))
    shape = len(groups), len(weights)
    return torch.sparse_coo_tensor(places, values, shape, check_invariants=False).coalesce()


def _minimise(flattening: Flattening, problem: _Problem) -> None:
    seen = _Seen.concatenate(problem.parts)
    tau_rows, tolerances, likes = zip(*problem.groups)
    fake_rows, fake_weights, floors = zip(*problem.fakes)
    taus, fakes = (_totals(rows, seen.weight * seen.is_shown) for rows in (tau_rows, fake_rows))
    sizes, tolerance, fake_weight, floor = (
        torch.tensor(values, dtype=torch.float32)[:, None]
        for values in ([len(rows) for rows in tau_rows], tolerances, fake_weights, floors)
    )
    like = torch.tensor(likes)
    variance = tolerance**2 + _NOMINAL * (1 - _NOMINAL) / sizes  # [groups, working points]
    logits, circumstances = torch.from_numpy(seen.logits), torch.from_numpy(seen.circumstances)
    cuts = torch.logit(1 - _NOMINAL)

    def cost() -> Tensor:
        score = flattening(logits, circumstances)
        passes = torch.sigmoid((torch.logit(score, 1e-6) - cuts) / _SMOOTHING)
        efficiency = torch.sparse.mm(taus, passes) / sizes
        target = torch.where(like[:, None] < 0, _NOMINAL, efficiency[like])
        unevenness = ((efficiency - target) ** 2 / variance).sum()
        fake_cost = (fake_weight * (torch.sparse.mm(fakes, passes) + floor).log()).sum()
        prior = flattening.hidden.weight.square().sum() + flattening.shape.weight.square().sum()
        return unevenness + fake_cost + _PRIOR_WEIGHT * prior

    torch.manual_seed(0)
    flattening.reset()
    flattening.requires_grad_(True)
    steps = min(int(_STEPS_PER_ROOT_TAU * sizes.max().sqrt()) + 10, _MOST_STEPS)
    optimiser = torch.optim.Adam(flattening.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.2)
    for _ in range(steps):
        optimiser.zero_grad()
        cost().backward()
        optimiser.step()
        schedule.step()
    flattening.requires_grad_(False)
