"""Training batches, with features from the runtime's own code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.events import ENERGY
from taureco.core.ragged import Array
from taureco.datasets.labelled import LabelledJets
from taureco.errors import InputError, SettingsError
from taureco.model.decoding import charge_target, kinematics_target
from taureco.model.definitions import GridInput, ListInput
from taureco.model.features.token_lists import visible_tokens
from taureco.model.model import network_input
from taureco.model.preselection import preselected
from taureco.reco.hps import reconstruct_hps
from taureco.reco.jet_frame import JetFrame
from taureco.training.checkpoint import load_checkpoint
from taureco.training.config import Config
from taureco.training.networks.layout import Packed
from taureco.training.sources import Part, Sources
from taureco.training.variations import no_clusters, varied
from taureco.training.weights import Reweighting

_LONG_JET = 7  # tokens


@dataclass
class Batch:
    offsets: Array | None  # None for grids
    inputs: dict[str, Tensor]
    targets: dict[str, Tensor]

    def layout(self) -> Packed | None:
        device = self.targets["weight"].device
        return None if self.offsets is None else Packed(self.offsets, device)


def _by_length(rows: Array, lengths: Array) -> Array:
    return rows[lengths[rows].argsort(kind="stable")]


class Batches:
    def __init__(self, config: Config, sources: Sources) -> None:
        self._config, self._sources = config, sources
        self._teacher = load_checkpoint(config.teacher) if config.teacher else None
        if self._teacher and self._teacher.header.config.input != config.input:
            raise SettingsError(f"{config.teacher}: reads other inputs; train a teacher on these")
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
        is_shown = (labelled.jets.lengths > 0) & (has_tasks_for_all | labelled.is_tau)
        if cuts := self._config.preselection:
            is_shown &= preselected(labelled.jets, cuts)
        return np.flatnonzero(is_shown)

    def _shown_share(self, labelled: LabelledJets) -> Array:
        is_long = labelled.is_background & (labelled.jets.lengths > _LONG_JET)
        return np.where(is_long, self._config.long_background_share, 1)

    def _cut(
        self, buffer: LabelledJets, rng: np.random.Generator, augment: bool = True
    ) -> Iterator[Batch]:
        config = self._config
        if augment and config.cluster_dropout:
            dropped = rng.random(len(buffer)) < config.cluster_dropout
            buffer = replace(buffer, jets=no_clusters(buffer.jets, dropped, rng))
        if augment and config.variations:
            buffer = buffer.take(self.usable(buffer))
            buffer = replace(buffer, jets=varied(buffer.jets, rng))
        rows = rng.permutation(self.usable(buffer))
        if config.long_background_share < 1:
            rows = rows[rng.random(len(rows)) < self._shown_share(buffer)[rows]]
        if len(rows) < 2:  # batch normalisation needs two
            return
        lengths = self._lengths(buffer)
        for chosen in np.array_split(rows, max(round(len(rows) / config.batch_size), 1)):
            batch = self.batch(buffer.take(_by_length(chosen, lengths)))
            if augment and self._teacher:
                with torch.no_grad():
                    taught = self._teacher.network(batch.layout(), batch.inputs)
                batch.targets |= {f"teacher_{name}": values for name, values in taught.items()}
            yield batch

    def in_packed_order(self, labelled: LabelledJets, rows: Array) -> Array:
        """The packed layout wants the shortest jets first."""
        return _by_length(rows, self._lengths(labelled))

    def _lengths(self, labelled: LabelledJets) -> Array:
        inputs, jets = self._config.input, labelled.jets
        return (visible_tokens(jets, inputs) if isinstance(inputs, ListInput) else jets).lengths

    def batch(self, labelled: LabelledJets) -> Batch:
        """The jets must be `in_packed_order`."""
        jets, labels, outputs = labelled.jets, labelled.labels, self._config.outputs
        frame = JetFrame.of(jets)
        inputs = network_input(jets, frame, self._config.input)
        p4 = np.where(labelled.is_tau[:, None], labels.tau_p4, jets.p4)
        targets = {
            "identity": labels.identity.astype(np.int64),
            "decay_mode": DECAY_MODES.searchsorted(labels.decay_mode),
            "charge": charge_target(labels.tau_charge, outputs, frame).astype(np.float32),
            "kinematics": kinematics_target(p4, outputs, jets, frame).astype(np.float32),
            "weight": (self._weigh(labelled) / self._shown_share(labelled)).astype(np.float32),
        }
        if outputs.tokens:
            assert isinstance(self._config.input, ListInput)
            seen = visible_tokens(jets, self._config.input)
            targets |= {"origin": seen.tokens.origin, "owner": seen.owner}
            targets["is_charged"] = seen.tokens.charge != 0
            targets["fraction"] = (seen.tokens.energy / p4[seen.owner, ENERGY]).astype(np.float32)
        tensors = (
            {name: torch.from_numpy(values) for name, values in group.items()}
            for group in (inputs.per_token | inputs.per_jet, targets)
        )
        return Batch(inputs.offsets if inputs.per_token else None, *tensors)
