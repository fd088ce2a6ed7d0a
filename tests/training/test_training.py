import csv
import subprocess
import sys
import time
from unittest.mock import Mock

import awkward as ak
import numpy as np
import pytest
from helpers import EXAMPLE, SAMPLES, needs_samples, python, refuse, succeed

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch
from cuda_kernels import without_cuda_kernel

import taureco
from taureco.datasets.dataset import Dataset
from taureco.datasets.labelled import LabelledJets
from taureco.model.loading import load_model
from taureco.reco import geometry
from taureco.training import train
from taureco.training.checkpoint import load_checkpoint
from taureco.training.config import load_config
from taureco.training.weights import Reweighting

QUICK = [
    "--epochs",
    2,
    "--batch-size",
    64,
    "--threads",
    1,
    "--device",
    "cpu",
    "--set",
    "lowest_pt=0",
]
SMALL_PARTAU = [
    "network.embedding=[16, 16]",
    "network.pair_embedding=[8]",
    "network.heads=2",
    "network.layers=1",
]
SMALL = {
    "compact": ["network.width=16", "network.layers=1"],
    "multipartau": SMALL_PARTAU,
    "particletransformer": SMALL_PARTAU,
    "lorentznet": ["network.width=8", "network.layers=2"],
    "deeptau": ["network.cell=[8]", "network.filters=4"],
}


def options(preset):
    return [
        *QUICK,
        "--preset",
        preset,
        *(f"--set={change}" for change in SMALL.get(preset, SMALL_PARTAU)),
    ]


def losses(folder):
    with (folder / "losses.csv").open() as stream:
        return list(csv.DictReader(stream))


def weights(path):
    return torch.cat(
        [value.flatten() for value in load_checkpoint(path).network.state_dict().values()]
    )


@pytest.mark.parametrize("preset", SMALL)
def test_every_system_trains_exports_and_runs(preset, dataset, tmp_path, out, example_taus):
    succeed("train", dataset, "-o", tmp_path, *options(preset))
    succeed("export", tmp_path / "model.ckpt")
    assert without_cuda_kernel(tmp_path / "model.onnx") == set()
    succeed(
        "run", EXAMPLE, "-o", out, "--model", tmp_path / "model.onnx", "--working-point", "none"
    )
    taus, spec = taureco.read(out), load_model(str(tmp_path / "model.onnx")).spec
    assert taus.fields == example_taus.fields
    assert len(np.unique(ak.flatten(taus.score))) > 20
    assert 0.5 < spec.working_points["tight"].efficiency < 0.7
    assert spec.sources()["charge"] == {
        "deeptau": "HPS",
        "lorentznet": "QKappa",
        "particletransformer": "QKappa",
    }.get(preset, "network")
    assert len(losses(tmp_path)) == 2
    assert (tmp_path / "losses.png").stat().st_size > 0


@pytest.mark.parametrize(("is_native", "expected"), [(True, "bf16-mixed"), (False, "16-mixed")])
def test_a_gpu_that_only_emulates_bf16_trains_in_fp16(is_native, expected, monkeypatch):
    def is_bf16_supported(including_emulation=True):
        return is_native or including_emulation

    cuda = {"device_count": lambda: 1, "is_available": lambda: True}
    for name, function in (cuda | {"is_bf16_supported": is_bf16_supported}).items():
        monkeypatch.setattr(torch.cuda, name, function)
    for name in ("History", "ModelCheckpoint"):
        monkeypatch.setattr(train, name, Mock())
    monkeypatch.setattr(train.lightning, "Trainer", dict)
    assert train._trainer(load_config("compact"), Mock(), "auto", 1, False)["precision"] == expected


def test_four_single_task_networks_export_as_one(dataset, tmp_path):
    tasks = ["kinematics", "identity", "charge", "decay-mode"]
    for task in tasks:
        succeed("train", dataset, "-o", tmp_path / task, *options(f"singlepartau-{task}"))
    checkpoints = [tmp_path / task / "model.ckpt" for task in tasks]
    succeed("export", *checkpoints, "-o", tmp_path / "all.onnx")
    succeed("export", checkpoints[2], "-o", tmp_path / "charge.onnx")
    assert set(load_model(str(tmp_path / "all.onnx")).spec.sources().values()) == {"network"}
    both = [
        taureco.Reconstructor(tmp_path / name, working_point="none").reconstruct(EXAMPLE)
        for name in ("all.onnx", "charge.onnx")
    ]
    np.testing.assert_allclose(
        *(np.sort(ak.flatten(taus.prob_positive)) for taus in both), atol=1e-5
    )
    assert "gives charge too" in refuse("export", checkpoints[2], checkpoints[2])


def test_a_killed_training_resumes_to_the_same_weights(dataset, tmp_path):
    settings = [dataset, *options("multipartau"), "--epochs", 8]
    succeed("train", *settings, "-o", tmp_path / "whole")
    words = [sys.executable, "-m", "taureco", "train", *map(str, settings), "-o", tmp_path / "cut"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        while not (tmp_path / "cut/last.ckpt").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "cut/model.ckpt").exists()
    assert "other settings" in refuse("train", *settings, "-o", tmp_path / "cut", "--seed", 5)
    assert "epoch 1/8" not in succeed("train", *settings, "-o", tmp_path / "cut")
    assert torch.equal(weights(tmp_path / "cut/model.ckpt"), weights(tmp_path / "whole/model.ckpt"))
    history = [float(row["validation_loss"]) for row in losses(tmp_path / "cut")]
    assert len(history) == 8
    assert history[-1] < history[0]


def test_two_processes_train_by_ddp(dataset, tmp_path):
    python(
        "-m", "taureco", "train", dataset, "-o", tmp_path, *options("multipartau"), "--devices", 2
    )
    assert weights(tmp_path / "model.ckpt").isfinite().all()
    assert len(losses(tmp_path)) == 2


@pytest.mark.parametrize("preset", ["compact", "multipartau"])
def test_mixed_precision(preset, dataset, tmp_path):
    succeed("train", dataset, "-o", tmp_path, *options(preset), "--set", "precision=bf16-mixed")
    assert weights(tmp_path / "model.ckpt").isfinite().all()


def test_the_bundled_model_can_be_fine_tuned(dataset, tmp_path):
    succeed("train", dataset, "-o", tmp_path, "--init", "default", *QUICK, "--learning-rate", 1e-5)
    change = (
        (weights(tmp_path / "model.ckpt") - weights("default"))[3:].abs().max()
    )  # past the temperatures
    assert 0 < change < 1e-3


@needs_samples
def test_future_files_train_as_they_are(tmp_path):
    succeed(
        "train", *(SAMPLES / "future").glob("*.parquet"), "-o", tmp_path, *options("multipartau")
    )
    spec = load_checkpoint(tmp_path / "model.ckpt").header.spec
    assert (spec.jets.conventions, spec.rejects_leptons) == ("authors@1", True)
    assert "authors_dxy_significance@1" in spec.input.features


def test_reweighting_makes_the_classes_alike(dataset):
    labelled = LabelledJets.concatenate(list(Dataset(dataset / "train.parquet")))
    labelled = labelled.take(labelled.jets.lengths > 0)
    labelled = labelled.take(np.tile(np.arange(len(labelled)), 4))
    energy = labelled.jets.p4[:, 3]
    labelled.labels.identity[:] = np.random.default_rng(0).random(len(labelled)) < np.where(
        energy > 5, 0.8, 0.2
    )
    weight, momentum, is_tau = (
        Reweighting("theta-p", [labelled])(labelled),
        geometry.momentum(labelled.jets.p4),
        labelled.is_tau,
    )
    assert momentum[is_tau].mean() > 2 * momentum[~is_tau].mean()
    assert np.average(momentum, weights=weight * is_tau) == pytest.approx(
        np.average(momentum, weights=weight * ~is_tau), rel=0.03
    )


def test_classes_that_share_no_bin_keep_some_weight(dataset):
    labelled = LabelledJets.concatenate(list(Dataset(dataset / "train.parquet")))
    labelled = labelled.take(labelled.is_tau == (geometry.momentum(labelled.jets.p4) > 10))
    assert Reweighting("theta-p", [labelled])(labelled).min() > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_configs_work_as_people_save_them(encoding, tmp_path):
    path = tmp_path / "config.yaml"
    text = "\npreset: lorentznet\nname: τ\n\nlearning_rate: 1e-2\nnetwork:\n  width: 8"
    path.write_text(text, encoding, newline="\r\n")
    config = load_config(path=path, overrides=["network.layers=3"])
    assert (config.name, config.learning_rate, config.network.width, config.network.layers) == (
        "τ",
        0.01,
        8,
        3,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch: 3", "epoch: unknown key"),
        ("network: {widht: 3}", "widht: unknown key"),
        ("epochs: 3\nepochs: 4", "given twice"),
        ("input: {features: [dxy@9]}", "unknown features: dxy@9"),
        ("", "must hold lines"),
        ("preset: big", "choose one of"),
        ("a:\n\t- b", "not valid YAML"),
    ],
)
def test_a_bad_config(text, cause, dataset, tmp_path):
    (tmp_path / "config.yaml").write_text(text)
    assert cause in refuse(
        "train", dataset, "-o", tmp_path / "run", "--config", tmp_path / "config.yaml"
    )
