import json
import os

import awkward as ak
import numpy as np
import pytest
from helpers import (
    DATA,
    EXAMPLE,
    SAMPLES,
    assert_same_taus,
    needs_samples,
    particle,
    refuse,
    succeed,
)

pytest.importorskip("lightning", reason="the train extra is not installed")

import onnx
import torch
from taureco_export import Conventions, export, exporting
from taureco_export.conventions import resolve
from taureco_export.probes import probe_batch

import taureco
from taureco.model import devices
from taureco.model.bundled import BUNDLED
from taureco.model.loading import as_graph, load_model, new_session
from taureco.model.spec import Spec
from taureco.training.checkpoint import Checkpoint, Header
from taureco.training.config import load_config
from taureco.training.networks.calibrated import Network

pytestmark = pytest.mark.filterwarnings("ignore:the working points are plain")
GIVEN = {"angles": "signed", "impact": "significance", "trackless": "sentinel", "scaler": "none"}
FLAGS = [f"--{name}={value}" for name, value in GIVEN.items()]


def test_the_bundled_model_is_its_checkpoint_exported(tmp_path, example_taus):
    path = export("default", tmp_path / "model.onnx")
    assert_same_taus(
        taureco.Reconstructor(path, working_point="none").reconstruct(EXAMPLE), example_taus
    )
    graph = onnx.load(path)
    onnx.checker.check_model(graph)
    assert (graph.ir_version, [(o.domain, o.version) for o in graph.opset_import]) == (
        8,
        [("", 15)],
    )
    assert os.fsencode(tmp_path.parent) not in path.read_bytes()
    assert "already exists" in refuse("export", "default", "-o", path)


def test_the_first_checkpoint_format_still_exports(tmp_path):
    path = export(DATA / "format1.ckpt", tmp_path / "model.onnx")
    found, expected = (
        taureco.Reconstructor(p).reconstruct(EXAMPLE) for p in (path, DATA / "format1.onnx")
    )
    assert_same_taus(found, expected)


def test_export_fails_if_onnx_disagrees_with_torch(tmp_path, monkeypatch):
    trace = exporting.trace

    def skewed(*arguments):
        graph = trace(*arguments)
        next(node for node in graph.graph.node if node.op_type == "Relu").op_type = "Abs"
        return graph

    monkeypatch.setattr(exporting, "trace", skewed)
    assert "does not agree with torch" in refuse("export", "default", "-o", tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_bad_checkpoints(tmp_path):
    path = tmp_path / "model.ckpt"
    assert "no such checkpoint" in refuse("export", path)
    torch.save({"state_dict": {}, "extra": Payload(tmp_path / "ran")}, path)
    assert "could run code" in refuse("export", path)
    assert not (tmp_path / "ran").exists()
    torch.save({"state_dict": {"weight": torch.ones(1)}}, path)
    assert "neither from taureco train nor a ParTau" in refuse("export", path)
    torch.save({"state_dict": {}, "taureco": '{"format_version": 2}'}, path)
    assert "upgrade taureco" in refuse("export", path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "no taureco spec"),
        (lambda spec: spec.update(format_version=2), "model format 2"),
        (lambda spec: spec["input"]["features"].append("dxy@7"), "unknown features dxy@7"),
        (lambda spec: spec["outputs"].update(charge="positive@2"), "outputs.charge"),
        (
            lambda spec: spec["reference"]["outputs"]["charge"]["values"].reverse(),
            "charge output is off",
        ),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(change, cause, tmp_path, out):
    graph = onnx.load(BUNDLED / "default.onnx")
    spec = json.loads(graph.metadata_props.pop().value)
    if change:
        change(spec)
        onnx.helper.set_model_props(graph, {"taureco": json.dumps(spec)})
    onnx.save(graph, tmp_path / "model.onnx")
    assert cause in refuse("run", EXAMPLE, "-o", out, "--model", tmp_path / "model.onnx")


def test_int8_is_small_and_keeps_neighbours_apart(tmp_path):
    torch.manual_seed(0)
    config = load_config("multipartau", overrides=["network.layers=1", "network.class_layers=1"])
    spec = Spec(name="a", input=config.input, outputs=config.outputs)
    Checkpoint(Header(config=config, spec=spec), Network(config)).save(tmp_path / "a.ckpt")
    plain, small = (
        export(tmp_path / "a.ckpt", tmp_path / f"{int8}.onnx", int8=int8) for int8 in (False, True)
    )
    assert small.stat().st_size < 0.4 * plain.stat().st_size
    batch, graph = probe_batch(config.input, [4, 4, 4]), load_model(str(small)).graph
    alone = graph({name: values[:1] for name, values in batch.items()})["decay_mode"]
    np.testing.assert_allclose(alone, graph(batch)["decay_mode"][:1], atol=1e-5)
    np.testing.assert_allclose(
        alone, load_model(str(plain)).graph(batch)["decay_mode"][:1], atol=0.02
    )


def authors_outputs(path, features=None):
    expected = np.load(SAMPLES / "checkpoints/expected.npz")
    inputs = {
        "features": expected["features"].transpose(0, 2, 1),
        "vectors": expected["p4"].transpose(0, 2, 1),
        "mask": expected["mask"][:, 0],
    }
    if features:
        inputs["features"] = features(inputs["features"])
    graph = as_graph(new_session(path.read_bytes(), [devices.CPU]))
    return graph(
        {name: np.ascontiguousarray(values, np.float32) for name, values in inputs.items()}
    ), expected


@needs_samples
@pytest.mark.parametrize(
    ("pattern", "metric"),
    [("multi_shared", "eta-phi"), ("multi_separate", "theta-phi"), ("single_*", "theta-phi")],
)
def test_the_authors_checkpoints_give_their_outputs(pattern, metric, tmp_path):
    checkpoints = sorted((SAMPLES / "checkpoints").glob(f"{pattern}.ckpt"))
    succeed("export", *checkpoints, "-o", tmp_path / "model.onnx", "--pair-metric", metric, *FLAGS)
    found, expected = authors_outputs(tmp_path / "model.onnx")
    assert len(found) == 4
    for task, values in found.items():
        task = task.replace("identity", "is_tau")
        np.testing.assert_allclose(
            values, expected[f"{pattern.replace('*', task)}/{task}"], atol=1e-4
        )


@needs_samples
def test_their_scaler_config_lepton_veto_and_fine_tuning(tmp_path):
    for folder in ("models", "config"):
        (tmp_path / folder).mkdir()
    checkpoint = tmp_path / "models/ParT-model_best.ckpt"
    checkpoint.write_bytes((SAMPLES / "checkpoints/multi_shared.ckpt").read_bytes())
    assert "--pair-metric eta-phi|theta-phi --angles" in refuse("export", checkpoint)
    (tmp_path / "config/run.yaml").write_text("model:\n  metric: eta-phi\n")
    assert "config says eta-phi" in refuse(
        "export", checkpoint, "--pair-metric", "theta-phi", *FLAGS
    )

    np.savez(tmp_path / "scaler.npz", mean=[3.0], std=[2.0], feature_indices=[2])
    succeed(
        "export",
        checkpoint,
        *FLAGS,
        "--scaler",
        tmp_path / "scaler.npz",
        "--checkpoint",
        tmp_path / "ours.ckpt",
        "--calibrate-on",
        EXAMPLE,
    )
    model = checkpoint.with_suffix(".onnx")
    found, expected = authors_outputs(model, lambda x: np.where(np.arange(17) == 2, 2 * x + 3, x))
    np.testing.assert_allclose(found["decay_mode"], expected["multi_shared/decay_mode"], atol=1e-4)
    assert load_model(str(model)).spec.working_points["tight"].efficiency > 0.55

    taus = taureco.Reconstructor(model, working_point="none").reconstruct(EXAMPLE)
    assert ak.all((taus.score == 0) == (taus.anti_electron * taus.anti_muon == 0))
    assert ak.any(taus.score == 0)
    with pytest.raises(taureco.TaurecoError, match="no Vertex collection"):
        taureco.Reconstructor(model).reconstruct(ak.Array([[particle(5)]]))
    succeed(
        "train",
        *(SAMPLES / "future").glob("*.parquet"),
        "-o",
        tmp_path / "run",
        "--init",
        tmp_path / "ours.ckpt",
        "--epochs",
        1,
    )


@needs_samples
@pytest.mark.parametrize("angles", ["signed", "absolute"])
@pytest.mark.parametrize("impact", ["significance", "error"])
@pytest.mark.parametrize("trackless", ["sentinel", "zero"])
def test_batchnorm_statistics_give_the_conventions_away(angles, impact, trackless, tmp_path):
    from taureco.datasets.dataset import Dataset
    from taureco.datasets.labelled import LabelledJets
    from taureco.model.definitions import ListInput
    from taureco.model.features.token_lists import list_input
    from taureco.reco.jet_frame import JetFrame

    true = Conventions(None, "eta-phi", angles, impact, trackless, "none")
    jets = LabelledJets.concatenate(
        [group for path in (SAMPLES / "future").iterdir() for group in Dataset(path)]
    ).jets
    inputs = list_input(
        jets, JetFrame.of(jets), ListInput(features=true.features(), vectors="cartesian@1")
    )
    batch = inputs.padded(np.arange(len(jets)), 20)
    features = (batch["features"] * batch["mask"][..., None]).reshape(-1, 17).astype(float)
    # Without sentinels, errors of this size could be significances, so that must be given.
    given = Conventions(
        pair_metric="eta-phi", impact=impact if (trackless, impact) == ("zero", "error") else None
    )
    found, _ = resolve(given, features.mean(axis=0), features.var(axis=0), tmp_path)
    assert found == true
