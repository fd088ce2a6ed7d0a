import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import (
    DATA,
    EXAMPLE,
    Editable,
    assert_same_taus,
    refuse,
)

pytest.importorskip("lightning", reason="the train extra is not installed")

import onnx
import torch
from cuda_kernels import without_cuda_kernel
from taureco_export import export, exporting
from taureco_export.arctangent import without_atan
from taureco_export.probes import probe_batch

import taureco
from taureco.edm4hep.catalog import Collection
from taureco.edm4hep.schema import PARTICLE
from taureco.model import loading
from taureco.model.bundled import BUNDLED
from taureco.model.loading import load_model
from taureco.model.spec import Spec
from taureco.training.checkpoint import Checkpoint, Header
from taureco.training.config import load_config
from taureco.training.networks.calibrated import Network

pytestmark = pytest.mark.filterwarnings("ignore:the working points are plain")


def test_the_bundled_model_is_its_checkpoint_exported(tmp_path, example_taus):
    path = export("default", tmp_path / "model.onnx")
    assert_same_taus(
        taureco.Reconstructor(path, working_point="none").reconstruct(EXAMPLE), example_taus
    )
    graph = onnx.load(path)
    onnx.checker.check_model(graph)
    assert without_cuda_kernel(path) == without_cuda_kernel(BUNDLED / "default.onnx") == set()
    assert (graph.ir_version, [(o.domain, o.version) for o in graph.opset_import]) == (
        8,
        [("", 15)],
    )
    assert [entry.key for entry in graph.metadata_props] == ["taureco", "taureco_sha256"]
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
    assert "would run code" in refuse("export", path)
    assert not (tmp_path / "ran").exists()
    torch.save({"state_dict": {"weight": torch.ones(1)}}, path)
    assert "neither from taureco train nor a ParTau" in refuse("export", path)
    torch.save({"state_dict": {}, "taureco": '{"format_version": 2}'}, path)
    assert "upgrade taureco" in refuse("export", path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (None, "no taureco spec"),
        (lambda spec: spec.update(format_version=99), "model format 99"),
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
    spec = json.loads(graph.metadata_props[0].value)
    del graph.metadata_props[:]
    if change:
        change(spec)
        onnx.helper.set_model_props(graph, {"taureco": json.dumps(spec)})
    onnx.save(graph, tmp_path / "model.onnx")
    assert cause in refuse("run", EXAMPLE, "-o", out, "--model", tmp_path / "model.onnx")


def test_int8_is_small_and_keeps_neighbours_apart(tmp_path, monkeypatch):
    torch.manual_seed(0)
    config = load_config("multipartau", overrides=["network.layers=1", "network.class_layers=1"])
    spec = Spec(name="a", input=config.input, outputs=config.outputs)
    Checkpoint(Header(config=config, spec=spec), Network(config)).save(tmp_path / "a.ckpt")
    plain, small = (
        export(tmp_path / "a.ckpt", tmp_path / f"{int8}.onnx", int8=int8) for int8 in (False, True)
    )
    assert small.stat().st_size < 0.4 * plain.stat().st_size
    assert without_cuda_kernel(plain) == set()
    assert "MatMulInteger" in without_cuda_kernel(small)
    with monkeypatch.context() as patch:
        patch.setattr(loading, "_on_gpu", lambda *_: "a graph on a GPU that works")
        assert [load_model(str(path)).device for path in (plain, small)] == ["cuda:0", "cpu"]
        with pytest.raises(taureco.DeviceError, match="export it without --int8"):
            load_model(str(small), "cuda")
    batch, graph = probe_batch(config.input, [4, 4, 4]), load_model(str(small)).graph
    alone = graph({name: values[:1] for name, values in batch.items()})["decay_mode"]
    np.testing.assert_allclose(alone, graph(batch)["decay_mode"][:1], atol=1e-5)
    np.testing.assert_allclose(
        alone, load_model(str(plain)).graph(batch)["decay_mode"][:1], atol=0.02
    )


def test_the_stand_in_for_atan_has_single_precision():
    text = '<ir_version: 8, opset_import: ["": 15]> g (float[N] x) => (float[N] y) {y = Atan(x)}'
    model = without_atan(onnx.parser.parse_model(text))
    assert "Atan" not in [node.op_type for node in model.graph.node]
    sizes = np.r_[0, np.inf, np.nan, np.logspace(-30, 30, 999), np.linspace(0, 3, 9999)]
    x = np.r_[sizes, -sizes].astype(np.float32)
    found = exporting._runnable(model)({"x": x})["y"]
    np.testing.assert_allclose(found, np.arctan(x.astype(float)), rtol=3e-7)


def test_no_output_replaces_an_input_or_the_other_output(dataset, tmp_path):
    same, jets = tmp_path / "same", shutil.copytree(dataset, tmp_path / "jets")
    assert "give two names" in refuse("export", "default", "-o", same, "--checkpoint", same)
    command = "export", "default", "--force", "--calibrate-on", jets
    assert "also an input" in refuse(*command, "-o", jets / "validation.parquet")
    assert "also an input" in refuse(*command, "-o", same, "--checkpoint", jets / "train.parquet")
    assert not same.exists()


def test_export_advises_no_option_that_it_lacks(tmp_path):
    events = Editable(events=2)
    for name in ("One", "Other"):
        events[name] = replace(events["PandoraPFOs"], collection=Collection.new(name, PARTICLE))
    del events["PandoraPFOs"]
    path = events.write(tmp_path / "events.root")
    line = refuse("export", "default", "-o", tmp_path / "model.onnx", "--calibrate-on", path)
    assert "give taureco prepare --particles one of: One, Other" in line


@pytest.mark.parametrize("option", ["--pair-metric=eta-phi", "--scaler=none", "--name="])
def test_options_without_effect_are_refused(option, tmp_path):
    line = refuse("export", "default", "-o", tmp_path / "model.onnx", option)
    assert option.partition("=")[0] in line
    assert "leave it out" in line
