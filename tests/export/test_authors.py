"""The checkpoints of the 2026 paper's authors."""

import awkward as ak
import numpy as np
import pytest
from helpers import EXAMPLE, MIXED, SAMPLES, needs_samples, particle, refuse, succeed

pytest.importorskip("lightning", reason="the train extra is not installed")

import torch
from partau_reference import OUTPUTS, Reference
from taureco_export import Conventions
from taureco_export.authors import import_checkpoint
from taureco_export.conventions import resolve
from taureco_export.probes import probe_batch

import taureco
from taureco.datasets.labelled import LabelledJets
from taureco.evaluation.samples import labelled_sample
from taureco.model.definitions import ListInput
from taureco.model.features.token_lists import list_input
from taureco.model.loading import load_model
from taureco.reco.jet_definition import JetDefinition
from taureco.reco.jet_frame import JetFrame
from taureco.training.checkpoint import load_checkpoint, read_raw

pytestmark = pytest.mark.filterwarnings("ignore:the working points are plain")
GIVEN = {"angles": "signed", "impact": "significance", "trackless": "zero", "scaler": "none"}
FLAGS = [f"--{name}={value}" for name, value in GIVEN.items()]
LOG_PT = 2  # its column among the features


def assert_computes(graph, definition, reference, metric, scale=lambda features: features):
    lengths = [1, 3, 6]
    batch = probe_batch(definition, lengths)
    found = graph(batch)
    for jet, length in enumerate(lengths):
        features, p4 = (batch[name][jet, :length] for name in ("features", "vectors"))
        expected = reference(scale(features), p4, metric)
        assert found.keys() == expected.keys()
        for task, values in expected.items():
            np.testing.assert_allclose(found[task][jet], values, atol=5e-4, err_msg=task)


@pytest.mark.parametrize("metric", ["eta-phi", "theta-phi"])
@pytest.mark.parametrize("layout", ["shared", "separate", *OUTPUTS])
def test_every_layout_computes_what_its_own_network_does(layout, metric, tmp_path):
    reference = Reference(layout)
    path = reference.save(tmp_path / "theirs.ckpt")
    ours = import_checkpoint(read_raw(path), Conventions(pair_metric=metric, **GIVEN), path)
    assert_computes(ours.network.graph, ours.header.spec.input, reference, metric)


def test_their_scaler_config_lepton_veto_and_fine_tuning(tmp_path):
    for folder in ("models", "config"):
        (tmp_path / folder).mkdir()
    reference = Reference("shared")
    checkpoint = reference.save(tmp_path / "models/ParT-model_best.ckpt")
    assert "--pair-metric eta-phi|theta-phi --angles" in refuse("export", checkpoint)
    config = tmp_path / "config/run.yaml"
    config.write_text("model:\n  heads: 3\n")
    assert "one pair metric" in refuse("export", checkpoint, "--authors-config", config, *FLAGS)
    config.write_text("model:\n  metric: eta-phi\n")
    assert "config says eta-phi" in refuse("export", checkpoint, "--pair-metric=theta-phi", *FLAGS)

    scaler, ours = tmp_path / "scaler.npz", tmp_path / "ours.ckpt"
    scaler.write_bytes(b"")
    assert "needs the arrays" in refuse("export", checkpoint, *FLAGS, "--scaler", scaler)
    np.savez(scaler, mean=[3.0], std=[2.0], feature_indices=[LOG_PT])
    options = [*FLAGS, "--scaler", scaler, "--calibrate-on", EXAMPLE, "--name=theirs"]
    assert "also an input" in refuse("export", checkpoint, *options, "-o", scaler, "--force")
    succeed("export", checkpoint, *options, "--checkpoint", ours)
    path = checkpoint.with_suffix(".onnx")
    model, saved = load_model(str(path), "cpu"), load_checkpoint(ours).header.spec

    def scale(features):
        return np.where(np.arange(features.shape[1]) == LOG_PT, (features - 3) / 2, features)

    assert_computes(model.graph, model.spec.input, reference, "eta-phi", scale)
    assert model.spec.working_points["tight"].efficiency > 0.55
    assert (saved.name, saved.working_points) == ("theirs", model.spec.working_points)

    taus = taureco.Reconstructor(path, working_point="none").reconstruct(EXAMPLE)
    assert ak.all((taus.score == 0) == (taus.anti_electron * taus.anti_muon == 0))
    assert ak.any(taus.score == 0)
    with pytest.raises(taureco.TaurecoError, match="no Vertex collection"):
        taureco.Reconstructor(path).reconstruct(ak.Array([[particle(5)]]))
    jets = tmp_path / "jets"
    succeed("prepare", MIXED, "-o", jets, "--conventions=authors", "--validation=0.4", "-j1")
    succeed("train", jets, "-o", tmp_path / "run", "--init", ours, "--epochs=1", "--threads=1")
    before, after = (load_checkpoint(p).network for p in (ours, tmp_path / "run/model.ckpt"))
    assert not torch.equal(before.core.stacks[0].tokens, after.core.stacks[0].tokens)


def test_without_a_sample_the_working_points_are_plain_cuts(tmp_path):
    checkpoint = Reference("identity").save(tmp_path / "theirs.ckpt")
    with pytest.warns(taureco.TaurecoWarning, match="plain score cuts"):
        succeed("export", checkpoint, "--pair-metric=eta-phi", *FLAGS)
    points = load_model(str(tmp_path / "theirs.onnx"), "cpu").spec.working_points
    assert [points[name].threshold for name in ("loose", "medium", "tight")] == [0.5, 0.9, 0.99]


@pytest.fixture(scope="module")
def their_jets():
    sample = labelled_sample([EXAMPLE, MIXED], JetDefinition(conventions="authors@1"), "test")
    return LabelledJets.concatenate(list(sample)).in_authors_selection().jets


@pytest.mark.parametrize("angles", ["signed", "absolute"])
@pytest.mark.parametrize("impact", ["significance", "error"])
@pytest.mark.parametrize("trackless", ["sentinel", "zero"])
def test_batchnorm_statistics_give_the_conventions_away(
    angles, impact, trackless, their_jets, tmp_path
):
    true = Conventions(None, "eta-phi", angles, impact, trackless, "none")
    definition = ListInput(features=true.features(), vectors="cartesian@1")
    inputs = list_input(their_jets, JetFrame.of(their_jets), definition)
    batch = inputs.padded(np.arange(len(their_jets)), 20)
    features = (batch["features"] * batch["mask"][..., None]).reshape(-1, 17).astype(float)
    # Without sentinels, errors of this size could be significances, so that must be given.
    given = Conventions(
        pair_metric="eta-phi", impact=impact if (trackless, impact) == ("zero", "error") else None
    )
    found, _ = resolve(given, features.mean(axis=0), features.var(axis=0), tmp_path)
    assert found == true


@needs_samples
@pytest.mark.parametrize(
    ("pattern", "metric"),
    [("multi_shared", "eta-phi"), ("multi_separate", "theta-phi"), ("single_*", "theta-phi")],
)
def test_the_sample_checkpoints_give_their_stored_outputs(pattern, metric, tmp_path):
    checkpoints = sorted((SAMPLES / "checkpoints").glob(f"{pattern}.ckpt"))
    succeed("export", *checkpoints, "-o", tmp_path / "model.onnx", "--pair-metric", metric, *FLAGS)
    expected = np.load(SAMPLES / "checkpoints/expected.npz")
    inputs = {
        "features": expected["features"].transpose(0, 2, 1),
        "vectors": expected["p4"].transpose(0, 2, 1),
        "mask": expected["mask"][:, 0],
    }
    found = load_model(str(tmp_path / "model.onnx"), "cpu").graph(
        {name: np.ascontiguousarray(values, np.float32) for name, values in inputs.items()}
    )
    assert len(found) == len(OUTPUTS)
    for task, values in found.items():
        task = task.replace("identity", "is_tau")
        np.testing.assert_allclose(
            values, expected[f"{pattern.replace('*', task)}/{task}"], atol=1e-4
        )
