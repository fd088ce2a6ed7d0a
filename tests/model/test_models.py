"""Bundled and stored models, and devices."""

import json

import awkward as ak
import pytest
from helpers import (
    DATA,
    EXAMPLE,
    MIXED,
    REPOSITORY,
    SAMPLES,
    assert_same_taus,
    needs_samples,
    python,
)

import taureco
from taureco.model import devices
from taureco.model.bundled import BUNDLED


def test_the_default_model_is_small_and_finds_the_examples_taus():
    assert (BUNDLED / "default.onnx").stat().st_size < 1e6
    taus = ak.flatten(taureco.Reconstructor(truth=True, working_point="none").reconstruct(EXAMPLE))
    is_tau = taus.true_decay_mode >= 0
    assert ak.mean(taus.passes_loose[is_tau]) > 0.8
    assert ak.sum(taus.passes_loose[~is_tau & (taus.p > 5)]) == 0
    assert ak.mean(taus.charge[is_tau] == taus.true_charge[is_tau]) > 0.92


def test_a_soft_cluster_by_the_beam_does_not_become_a_hard_tau():
    fragment = taureco.Reconstructor(working_point="none").reconstruct(EXAMPLE)[26]
    fragment = fragment[fragment.jet.theta < 0.15]
    assert fragment.p.tolist() == [pytest.approx(2 * fragment.jet.E[0], rel=1e-3)]


def test_the_first_model_and_output_formats_still_give_the_same_taus():
    """The stored output was written by the first release, with the stored model."""
    found = taureco.Reconstructor(DATA / "format1.onnx", working_point="none").reconstruct(MIXED)
    stored = taureco.read(DATA / "format1.taus.root")
    assert_same_taus(found[stored.fields], stored, 1e-3)


def test_having_both_wheels_is_diagnosed(tmp_path, monkeypatch):
    for name in ("onnxruntime", "onnxruntime_gpu"):
        (tmp_path / f"{name}-1.0.dist-info").mkdir()
        (tmp_path / f"{name}-1.0.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "uninstall both" in devices.wheel_clash()


@pytest.mark.skipif(bool(devices.gpu_obstacle(0)), reason="no GPU that onnxruntime can use")
def test_the_gpu_agrees_with_the_cpu(example_taus):
    on_gpu = taureco.Reconstructor(device="cuda", working_point="none")
    assert_same_taus(on_gpu.reconstruct(EXAMPLE), example_taus, 1e-3)


def test_threads_follow_the_batch_system(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert taureco.Reconstructor().threads == 3
    monkeypatch.delenv("OMP_NUM_THREADS")
    script = (
        "import os, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); import taureco;"
        "r = taureco.Reconstructor(); print(r.threads, len(r.reconstruct(sys.argv[1])))"
    )
    assert python("-c", script, EXAMPLE).split() == ["1", "40"]


@needs_samples
@pytest.mark.parametrize("folder", ["cld_fullsim", "idea_delphes"])
def test_evaluate_agrees_with_the_independent_scorer(folder, tmp_path):
    pytest.importorskip("matplotlib")
    from taureco.evaluation.evaluate import evaluate

    patterns = {"signal": "ztautau*", "background": "zqq*", "busy": "zh*"}
    samples = {
        role: sorted((SAMPLES / folder / "test").glob(pattern))[-1]
        for role, pattern in patterns.items()
    }
    for role, path in samples.items():
        taureco.run(path, tmp_path / f"{role}.root", working_point="none")
    theirs = json.loads(
        python(
            REPOSITORY / "validation/score.py",
            *(f"--{role}={tmp_path / role}.root" for role in samples),
        )
    )
    roles = {role.replace("busy", "other_signal"): [path] for role, path in samples.items()}
    ours = evaluate(["default"], roles, tmp_path)["models"]["default"]
    ours["busy_efficiency"] = ours["other_signal_efficiency"]
    assert ours["true_taus"] == theirs.pop("true_taus")
    assert [value[0] for value in ours["f1"].values()] == pytest.approx(
        list(theirs.pop("f1").values()), abs=1e-3
    )
    for name, value in theirs.items():
        for mine, other in (
            [(ours[name][k], v) for k, v in value.items()]
            if isinstance(value, dict)
            else [(ours[name], value)]
        ):
            assert mine[0] == pytest.approx(other[0], rel=1e-3), name
            # Both resample at random.
            assert mine[1:] == pytest.approx(other[1:], abs=0.25 * (other[2] - other[1]) + 1e-4), (
                name
            )
