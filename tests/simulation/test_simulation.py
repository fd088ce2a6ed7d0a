import awkward as ak
import numpy as np
import pytest
import uproot
from helpers import load_events, refuse, succeed

pytest.importorskip("pythia8mc")

import taureco
from taureco.reco import geometry
from taureco.reco.truth import true_taus
from taureco.simulation.processes import PROCESSES


def momenta(path):
    return uproot.open(path)["events/ReconstructedParticles.momentum.x"].array().tolist()


@pytest.mark.parametrize("process", PROCESSES)
def test_every_process_conserves_energy_and_is_seen(process, out):
    succeed("simulate", process, "-n", 30, "-o", out, "--energy", 250, "-j", 1)
    events = load_events(out, generated="auto")
    final = events.generated.status == 1
    np.testing.assert_allclose(
        np.bincount(events.generated.event[final], events.generated.p4[final, 3]), 250, rtol=1e-3
    )
    assert 0.25 < events.particles.p4[:, 3].sum() / (30 * 250) < 1.1


def test_another_pythias_data_folder_is_ignored(out, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHIA8DATA", str(tmp_path))
    succeed("simulate", "qq", "-n", 3, "-o", out, "-j", 1)
    assert len(momenta(out)) == 3


def test_the_seed_alone_decides_the_events(tmp_path):
    for name, options in {"a": ("-j", 1), "b": ("-j", 2), "c": ("-j", 1, "--seed", 2)}.items():
        succeed(
            "simulate",
            "ll",
            "-n",
            1100,
            "--vary",
            "--vertex",
            "both",
            "-o",
            tmp_path / f"{name}.root",
            *options,
        )
    assert (
        momenta(tmp_path / "a.root") == momenta(tmp_path / "b.root") != momenta(tmp_path / "c.root")
    )


@pytest.mark.parametrize(
    ("detector", "vertex", "low", "high", "spread"),
    [("cld", "wide", 0.03, 0.05, 40), ("idea", "narrow", 0.003, 0.006, 0.5)],
)
def test_tau_pairs_have_the_detectors_resolution(detector, vertex, low, high, spread, out):
    succeed(
        "simulate",
        "tautau",
        "-n",
        1500,
        "--reuse",
        2,
        "--vary",
        "--detector",
        detector,
        "--vertex",
        vertex,
        "-o",
        out,
    )
    modes = true_taus(load_events(out, generated="auto").generated).decay_mode
    assert len(modes) / 3000 == pytest.approx(0.648, abs=0.04)
    taus = ak.flatten(taureco.Reconstructor(truth=True, working_point="none").reconstruct(out))
    taus = taus[taus.true_decay_mode >= 0]
    assert low < np.subtract(*np.percentile(taus.jet.pt / taus.true.pt, [75, 25])) < high
    assert 0.4 < np.std(taus.vertex.z) / spread < 2.5


def test_training_leptons_are_not_at_beam_energy(out):
    succeed("simulate", "ll", "-n", 300, "--vary", "-o", out)
    generated = load_events(out, generated="auto").generated
    momentum = geometry.momentum(generated.p4[np.isin(np.abs(generated.pdg), (11, 13))])
    assert np.mean(np.abs(momentum - 45) < 3) < 0.1


def test_an_impossible_energy_is_refused(out):
    assert "220" in refuse("simulate", "zh-gg", "--energy", 91, "-o", out)
