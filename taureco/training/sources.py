"""The jets that a training may see, streamed through a shuffle buffer of fixed size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from taureco.core.events import Kind
from taureco.datasets.dataset import Dataset, split_file
from taureco.datasets.labelled import LabelledJets
from taureco.errors import InputError, SettingsError
from taureco.evaluation.selections import selected
from taureco.reco import geometry
from taureco.reco.baselines import count_kind
from taureco.training.config import Config, Source

BUFFER_JETS = 262_144
# Jets that are no tau and have several charged hadrons, per tau. Tau pairs alone have next to none.
_FEWEST_HADRONIC_JETS = 0.02
_EVENT_BITS = 40  # a row group's number goes above these, which keeps the events of files apart
_GOLDEN_RATIO_HASH = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / φ spreads consecutive numbers evenly


@dataclass
class Part:
    """The training or the validation jets of one source."""

    source: Source
    dataset: Dataset
    draws: tuple[float, float] = (0, 1)  # an event is in if its hash, as a fraction, is in here

    def read(self, group: int) -> LabelledJets:
        labelled = self.dataset.read([group])
        if self.draws == (0, 1):
            return labelled
        draw = (labelled.jets.event.astype(np.uint64) * _GOLDEN_RATIO_HASH) / 2.0**64
        return labelled.take((self.draws[0] <= draw) & (draw < self.draws[1]))

    @property
    def size(self) -> float:
        return len(self.dataset) * (self.draws[1] - self.draws[0])


class Sources:
    def __init__(self, config: Config) -> None:
        if not config.data:
            raise SettingsError("there is nothing to train on; name a dataset")
        self._config = config
        self.train: list[Part] = []
        self.validation: list[Part] = []
        places = [Path(source.path).resolve() for source in config.data]
        if twice := [place for place in places if places.count(place) > 1]:
            raise SettingsError(f"{twice[0]}: is given twice; give it once, with a `repeat`")
        for source in config.data:
            if Path(source.path).is_dir():
                parts = [
                    Part(source, Dataset(split_file(source.path, s)))
                    for s in ("train", "validation")
                ]
            else:
                dataset, cut = Dataset(source.path), config.validation_fraction
                parts = [Part(source, dataset, (cut, 1)), Part(source, dataset, (0, cut))]
            self.train.append(parts[0])
            self.validation.append(parts[1])
        self.definition = self.train[0].dataset.definition
        for part in self.train:
            if part.dataset.definition != self.definition:
                raise InputError(
                    f"{part.source.path}: its jets are defined differently from those of "
                    f"{config.data[0].path}; prepare all datasets with the same options"
                )

    def check_can_teach_every_task(self) -> None:
        """Without quark or gluon jets a tagger learns, or relearns, to accept them."""
        taus = hadronic = 0
        for part in self.train:
            for jets in self.buffers([part], np.random.default_rng(0), False, BUFFER_JETS):
                is_hadronic = count_kind(jets.jets, Kind.CHARGED_HADRON) > 1
                taus += int(jets.is_tau.sum())
                hadronic += int((jets.is_background & is_hadronic).sum())
        if not taus:
            raise InputError("no true tau passes the selection; add a dataset with taus")
        if self._config.outputs.identity and hadronic < _FEWEST_HADRONIC_JETS * taus:
            raise InputError(
                f"the data have {hadronic} quark or gluon jets for {taus} taus, so the model would "
                "not reject such jets; add a dataset of them, as from taureco simulate qq"
            )

    def selected(self, labelled: LabelledJets) -> LabelledJets:
        """The jets that pass the cuts. Without cuts, lost taus stay."""
        labelled = selected(labelled, self._config.selection)
        if self._config.lowest_pt:
            labelled = labelled.take(geometry.pt(labelled.jets.p4) > self._config.lowest_pt)
        return labelled

    def buffers(
        self,
        parts: Sequence[Part],
        rng: np.random.Generator,
        repeat: bool,
        limit: int | None = None,
    ) -> Iterator[LabelledJets]:
        """Selected jets from row groups in random order, from at most about `limit` rows."""
        groups = []
        for part in parts:
            count, times = len(part.dataset.group_sizes), part.source.repeat if repeat else 1
            shuffled = np.resize(rng.permutation(count), int(np.ceil(times * count)))
            groups += [(part, int(group)) for group in shuffled]
        waiting: list[LabelledJets] = []
        held = total = 0
        for number in rng.permutation(len(groups)):
            part, group = groups[number]
            waiting.append(self.selected(part.read(group)))
            waiting[-1].jets.event = waiting[-1].jets.event + (int(number) << _EVENT_BITS)
            held, total = held + len(waiting[-1]), total + len(waiting[-1])
            if limit and total >= limit:
                break
            if held >= BUFFER_JETS:
                yield LabelledJets.concatenate(waiting)
                waiting, held = [], 0
        if held:
            yield LabelledJets.concatenate(waiting)
