"""`taureco train`: fit, keep the best weights, and calibrate them."""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from taureco._version import __version__
from taureco.core.parallel import default_threads
from taureco.datasets.labelled import LabelledJets
from taureco.errors import DeviceError, InputError, SettingsError
from taureco.evaluation.working_points import with_working_points
from taureco.model.definitions import GridInput, ListInput
from taureco.model.features.by_name import TOKEN_FEATURES
from taureco.model.model import Model
from taureco.model.spec import Spec
from taureco.paths.atomic import PathLike
from taureco.training.batches import Batches
from taureco.training.calibration import fit_temperatures, measure_domain
from taureco.training.checkpoint import (
    Checkpoint,
    Header,
    RawCheckpoint,
    load_checkpoint,
    load_weights,
    read_raw,
    write_raw,
)
from taureco.training.config import Config
from taureco.training.flattening_fit import FlatteningProblem
from taureco.training.history import History
from taureco.training.module import TauModule
from taureco.training.networks.calibrated import Network
from taureco.training.run_folder import (
    DATA_DIGEST,
    INIT_DIGEST,
    RunFolder,
    files_digest,
    weights_digest,
)
from taureco.training.sources import BUFFER_JETS, Part, Sources

_LIGHTNING_ADVICE = (
    ".*(does not have many workers|exists and is not empty|LeafSpec|in eval mode|dirpath has "
    "changed|callbacks used to create).*"
)


class Trained(NamedTuple):
    checkpoint: Path
    is_new: bool  # False: the folder held this training already, and nothing was touched


def train(
    config: Config,
    folder: PathLike,
    init: Checkpoint | None = None,
    device: str = "auto",
    devices: int = 1,
    threads: int | None = None,
    progress: bool = False,
    new_working_points: bool = False,
) -> Trained:
    """A folder with an interrupted run of the same settings, data and `init` resumes.

    A fine-tuned model keeps the thresholds of `init`, unless it gets `new_working_points`: those
    of a narrow sample would cut away taus of every other kind.
    """
    run = RunFolder(folder)
    sources = Sources(config)
    header = _header(config, sources, init)
    config = header.config
    kept = init.header.spec if init and not new_working_points else header.spec
    thresholds = list(kept.working_points)
    if init and thresholds and config.score_prior != init.header.spec.score_prior:
        raise SettingsError("another score_prior needs other thresholds; add --new-working-points")
    run.check_is_for(header)
    if run.finished.exists():
        done = load_checkpoint(run.finished).header.spec.provenance
        if done.get("kept_thresholds", thresholds) != thresholds:
            raise SettingsError(
                f"{run.finished}: was made with another choice of --new-working-points; delete "
                "it, and run this again"
            )
        return Trained(run.finished, is_new=False)

    torch.set_num_threads(threads or max(default_threads() // devices, 1))
    torch.manual_seed(config.seed)
    network = Network(config)
    if init is not None:
        load_weights(network, init.network.state_dict(), "--init")
        network.temperatures.fill_(1)
    batches = Batches(config, sources)
    validation = [part for part in sources.validation if part.source.validate_on]
    for key in ("validate_on", "calibrate_on"):
        if not any(getattr(source, key) for source in config.data):
            raise SettingsError(f"every dataset has {key}: false; set it to true for one")
    if next(batches.validation(validation), None) is None:
        raise InputError(
            "no validation jet passes the selection; prepare the data with --validation"
        )
    sources.check_can_teach_every_task()
    module = TauModule(header, network, batches, validation, _epoch_jets(config, sources, batches))
    trainer = _trainer(config, run, device, devices, progress)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _LIGHTNING_ADVICE)
        trainer.fit(module, ckpt_path=run.last if run.last.exists() else None)
    if trainer.is_global_zero:
        _calibrated(load_checkpoint(run.best), sources, batches, kept).save(run.finished)
    return Trained(run.finished, is_new=True)


def _header(config: Config, sources: Sources, init: Checkpoint | None) -> Header:
    inputs = config.input
    if sources.definition.is_authors and isinstance(inputs, ListInput) and not init:
        # Their impact parameters are unsigned, so the signed features cannot be had.
        theirs = [
            f"authors_{n}" if f"authors_{n}" in TOKEN_FEATURES else n for n in inputs.features
        ]
        inputs = inputs.model_copy(update={"features": tuple(theirs)})
        config = config.model_copy(update={"input": inputs})
    if init and (init.header.spec.jets.conventions, init.header.config.input) != (
        sources.definition.conventions,
        inputs,
    ):
        raise SettingsError(
            "the --init model has other inputs or conventions; leave its preset as it is, and "
            f"prepare the data with --conventions "
            f"{init.header.spec.jets.option}"
        )
    sample = sources.buffers(sources.train, np.random.default_rng(config.seed), True, BUFFER_JETS)
    provenance: dict[str, object] = {
        "taureco": __version__,
        "architecture": config.network.architecture,
        "trained_on": {
            Path(part.source.path).resolve().name: round(part.size) for part in sources.train
        },
        DATA_DIGEST: files_digest(part.dataset.path for part in sources.train + sources.validation),
        "epochs": config.epochs,
    }
    if init:
        provenance |= {
            "started_from": init.header.spec.provenance,
            INIT_DIGEST: weights_digest(init),
        }
    spec = Spec(
        name=config.name,
        jets=sources.definition,
        input=inputs,
        outputs=config.outputs,
        preselection=config.preselection,
        score_prior=config.score_prior,
        fallback="hps" if isinstance(inputs, GridInput) else "counting",
        rejects_leptons=config.selection == "authors"
        or any(p.dataset.is_future for p in sources.train),
        domain=measure_domain(sample, init.header.spec.domain if init else None),
        provenance=provenance,
    )
    return Header(config=config, spec=spec)


def _epoch_jets(config: Config, sources: Sources, batches: Batches) -> float:
    """One pass over the data, with the share that survives the cuts taken from a sample."""
    if config.epoch_jets:
        return config.epoch_jets
    total = 0.0
    for part in sources.train:
        sizes = part.dataset.group_sizes
        groups = np.random.default_rng(0).permutation(len(sizes))[:32].tolist()
        usable = sum(len(batches.usable(sources.selected(part.read(group)))) for group in groups)
        total += part.source.repeat * sum(sizes) * usable / max(sum(sizes[g] for g in groups), 1)
    return total


class _CheckpointFiles(TorchCheckpointIO):
    """Lightning's checkpoints as ours: written whole or not at all, and never run as code."""

    def save_checkpoint(
        self, checkpoint: RawCheckpoint, path: PathLike, storage_options: object = None
    ) -> None:
        write_raw(checkpoint, path)

    def load_checkpoint(self, path: PathLike, *_: object, **__: object) -> RawCheckpoint:
        return read_raw(path)


def _trainer(
    config: Config, run: RunFolder, device: str, devices: int, progress: bool
) -> lightning.Trainer:
    gpus = torch.cuda.device_count()
    if (device == "cuda" or (device == "auto" and gpus)) and gpus < devices:
        raise DeviceError(f"torch sees {gpus} GPUs; use --device cpu, or fewer --devices")
    on_gpu = device != "cpu" and torch.cuda.is_available()
    precision = config.precision
    if precision == "auto" and on_gpu:
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)  # a T4 or V100 has not
        precision = "bf16-mixed" if has_bf16 else "16-mixed"
    elif precision == "auto":
        precision = "32-true"
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    return lightning.Trainer(
        accelerator="cuda" if on_gpu else "cpu",
        devices=devices,
        strategy="ddp" if devices > 1 else "auto",
        precision=precision,
        max_epochs=config.epochs,
        gradient_clip_val=config.clip_norm,
        callbacks=[
            History(run, progress),
            ModelCheckpoint(
                run.path, run.last.stem, save_on_train_epoch_end=True, enable_version_counter=False
            ),
        ],
        plugins=[_CheckpointFiles()],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
    )


def _calibrated(best: Checkpoint, sources: Sources, batches: Batches, kept: Spec) -> Checkpoint:
    """Working points that `kept` has no threshold for get their nominal efficiency."""
    config, spec = best.header.config, best.header.spec
    parts = [part for part in sources.validation if part.source.calibrate_on]
    fit_temperatures(best.network, batches.validation(parts), config)

    def sample(parts: list[Part]) -> Iterator[LabelledJets]:
        return sources.buffers(parts, np.random.default_rng(0), False, config.validation_jets)

    if config.outputs.score and not kept.working_points:
        problem = FlatteningProblem(best.network, batches)
        for trained, held_out in zip(sources.train, sources.validation):
            source = held_out.source
            chosen = {"validation": [held_out], "all": [held_out, trained], "none": []}
            if found := list(sample(chosen[source.flatten_on])):
                problem.add(LabelledJets.concatenate(found), source.efficiencies)
        problem.solve()
    if config.outputs.identity:
        model = Model(spec, best.network.graph)
        spec = with_working_points(model, lambda: sample(parts), kept, config.variations)
        provenance = spec.provenance | {"kept_thresholds": list(kept.working_points)}
        spec = spec.model_copy(update={"provenance": provenance})
    return Checkpoint(Header(config=config, spec=spec), best.network)
