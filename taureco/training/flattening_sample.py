"""Jets as the flattening sees them, and the kinds of tau that it evens out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from taureco.core.decay_modes import DecayMode
from taureco.core.events import ENERGY
from taureco.core.ragged import Array, Table, mask_of
from taureco.datasets.labelled import LabelledJets
from taureco.reco.labels import Identity
from taureco.training.batches import Batches
from taureco.training.networks.calibrated import Network
from taureco.training.networks.flattening import Flattening

_MAIN_MODES = [mode for mode in DecayMode if mode != DecayMode.RARE]
_ENERGY_EDGES = (5, 10, 15, 20, 30, 40, 60, np.inf)
_BUSY = 3.0  # GeV of other jets' energy nearby
# Tolerances in efficiency. Where a group has few taus, its statistical error is added.
_OVERALL, _BY_MODE, _BY_ENERGY, _BY_BOTH, _WHEN_BUSY = 0.01, 0.01, 0.012, 0.04, 0.015
_VARIED, _VARIED_BY_MODE = 0.02, 0.05
_BATCH = 2048


@dataclass
class Seen(Table):
    logits: Array  # of the identity
    circumstances: Array
    is_shown: Array  # to the network; no other jet passes

    @classmethod
    @torch.no_grad()
    def by(cls, network: Network, batches: Batches, labelled: LabelledJets) -> "Seen":
        assert network.flattening is not None
        logits = np.zeros((len(labelled), Identity.MUON + 1), np.float32)
        circumstances = np.zeros((len(labelled), network.flattening.hidden.in_features), np.float32)
        shown = batches.in_packed_order(labelled, batches.usable(labelled))
        for start in range(0, len(shown), _BATCH):
            rows = shown[start : start + _BATCH]
            batch = batches.batch(labelled.take(rows))
            layout = batch.layout()
            assert layout is not None
            outputs = network(layout, batch.inputs)
            found = Flattening.circumstances(layout, batch.inputs, outputs["decay_mode"])
            logits[rows], circumstances[rows] = outputs["identity"].numpy(), found.numpy()
        return cls(logits, circumstances, mask_of(shown, len(labelled)))

    @property
    def tau_probability(self) -> Array:
        return torch.from_numpy(self.logits).softmax(dim=1)[:, Identity.TAU].numpy()


def kinds_of_tau(labelled: LabelledJets, is_varied: bool) -> Iterator[tuple[Array, float]]:
    """Groups of taus, as masks, and how far their efficiency may be from its target."""
    is_tau, energy = labelled.is_tau, labelled.labels.tau_p4[:, ENERGY]
    modes = [is_tau & (labelled.labels.decay_mode == mode) for mode in _MAIN_MODES]
    yield is_tau, _VARIED if is_varied else _OVERALL
    yield from ((in_mode, _VARIED_BY_MODE if is_varied else _BY_MODE) for in_mode in modes)
    if is_varied:
        return
    for low, high in pairwise(_ENERGY_EDGES):
        in_bin = is_tau & (energy > low) & (energy <= high)
        yield in_bin, _BY_ENERGY
        yield from ((in_mode & in_bin, _BY_BOTH) for in_mode in modes)
    is_busy = labelled.jets.surrounding("far_energy") > _BUSY
    yield is_tau & is_busy & (energy > _ENERGY_EDGES[1]), _WHEN_BUSY
