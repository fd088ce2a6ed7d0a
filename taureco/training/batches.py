"""Training batches, with features from the runtime's own code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.ragged import Array
from taureco.datasets.labelled import LabelledJets
from taureco.errors import InputError
from taureco.model.decoding import charge_target, kinematics_target
from taureco.model.definitions import GridInput, ListInput
from taureco.model.features.token_lists import visible_tokens
from taureco.model.model import network_input
from taureco.reco.hps import reconstruct_hps
from taureco.reco.jet_frame import JetFrame
from taureco.training.config import Config
from taureco.training.networks.layout import Packed
from taureco.training.sources import Part, Sources
from taureco.training.weights import Reweighting


@dataclass
class Batch:
    offsets: Array | None  # None for grids
    inputs: dict[str, Tensor]
    targets: dict[str, Tensor]

    def layout(self) -> Packed | None:
        device = self.targets["weight"].device
        return None if self.offsets is None else Packed(self.offsets, device)


class Batches:
    def __init__(self, config: Config, sources: Sources) -> None:
        self._config, self._sources = config, sources
        self._weigh: Callable[[LabelledJets], Array] = lambda labelled: np.ones(len(labelled))
        if config.reweight != "none":
            sample = sources.buffers(
                sources.train, np.random.default_rng(config.seed), True, 4_000_000
            )
            self._weigh = Reweighting(config.reweight, sample)

    def training(self, epoch: int, rank: int, steps: int) -> Iterator[Batch]:
        """Exactly `steps` batches, which depend on the seed, the epoch and the rank alone."""
        rng = np.random.default_rng([self._config.seed, epoch, rank])
        wanted = steps * self._config.batch_size
        while steps:
            before = steps
            for buffer in self._sources.buffers(self._sources.train, rng, True, 4 * wanted):
                for batch in islice(self._cut(buffer, rng), steps):
                    steps -= 1
                    yield batch
                if not steps:
                    return
            if steps == before:
                raise InputError(
                    "no training jet passes the selection; loosen it, or give other data"
                )

    def validation(self, parts: list[Part]) -> Iterator[Batch]:
        rng = np.random.default_rng(0)
        for buffer in self._sources.buffers(parts, rng, False, self._config.validation_jets):
            yield from self._cut(buffer, rng, augment=False)

    def usable(self, labelled: LabelledJets) -> Array:
        """The rows that the network is shown."""
        if isinstance(self._config.input, GridInput):
            return np.flatnonzero(reconstruct_hps(labelled.jets).found)
        has_tasks_for_all = self._config.outputs.identity is not None
        return np.flatnonzero((labelled.jets.lengths > 0) & (has_tasks_for_all | labelled.is_tau))

    def _cut(
        self, buffer: LabelledJets, rng: np.random.Generator, augment: bool = True
    ) -> Iterator[Batch]:
        config = self._config
        if augment and config.cluster_dropout:
            dropped = rng.random(len(buffer)) < config.cluster_dropout
            buffer.jets.tokens.cluster[dropped[buffer.jets.owner]] = np.nan
        rows = rng.permutation(self.usable(buffer))
        if len(rows) < 2:  # batch normalisation needs two
            return
        for chosen in np.array_split(rows, max(round(len(rows) / config.batch_size), 1)):
            yield self.batch(buffer.take(chosen))

    def batch(self, labelled: LabelledJets) -> Batch:
        """The jets are reordered: the packed layout wants the shortest first."""
        if isinstance(self._config.input, ListInput):
            lengths = visible_tokens(labelled.jets, self._config.input).lengths
            labelled = labelled.take(lengths.argsort(kind="stable"))
        jets, labels, outputs = labelled.jets, labelled.labels, self._config.outputs
        frame = JetFrame.of(jets)
        inputs = network_input(jets, frame, self._config.input)
        p4 = np.where(labelled.is_tau[:, None], labels.tau_p4, jets.p4)
        targets = {
            "identity": labels.identity.astype(np.int64),
            "decay_mode": DECAY_MODES.searchsorted(labels.decay_mode),
            "charge": charge_target(labels.tau_charge, outputs, frame).astype(np.float32),
            "kinematics": kinematics_target(p4, outputs, jets, frame).astype(np.float32),
            "weight": self._weigh(labelled).astype(np.float32),
        }
        tensors = (
            {name: torch.from_numpy(values) for name, values in group.items()}
            for group in (inputs.per_token | inputs.per_jet, targets)
        )
        return Batch(inputs.offsets if inputs.per_token else None, *tensors)
