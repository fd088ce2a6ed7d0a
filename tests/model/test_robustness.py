"""The default model on inputs as other productions write them."""

import awkward as ak
import numpy as np
import pytest
from helpers import DATA, EXAMPLE, MIXED, ZH, assert_same_taus, load_events, refuse, succeed

import taureco
from taureco.core.events import Kind
from taureco.model.loading import load_model


def lone_leptons(kind):
    events = load_events(EXAMPLE)
    particles = events.particles
    events.particles = particles.take((particles.kind == kind) & (particles.p4[:, 3] > 10))
    assert len(events.particles) > 2
    return events


@pytest.mark.parametrize("share", [0.95, 0.9, np.nan])
def test_an_electron_is_no_tau_whatever_its_share_in_the_ecal(share):
    events = lone_leptons(Kind.ELECTRON)
    events.particles.ecal_share[:] = share
    assert ak.count(taureco.Reconstructor().reconstruct(events).px) == 0


def test_a_muon_with_a_large_cluster_is_no_tau():
    events = lone_leptons(Kind.MUON)
    events.particles.cluster_energy[:] = 0.75 * events.particles.p4[:, 3]
    assert ak.count(taureco.Reconstructor().reconstruct(events).px) == 0


def test_wide_jets_of_the_user_lose_no_taus():
    plain, given = (taureco.Reconstructor(jets=name).reconstruct(ZH) for name in (None, "Jet"))
    assert ak.count(given.px) >= ak.count(plain.px) - 2 > 25


def test_under_ignore_lifetime_impact_parameters_change_no_score():
    def scores(**options):
        events, finder = load_events(ZH), taureco.Reconstructor(working_point="none", **options)
        before = finder.reconstruct(events)
        events.tracks.d0_error *= 3
        events.tracks.d0 *= -1
        return [np.sort(ak.ravel(taus.score)) for taus in (before, finder.reconstruct(events))]

    np.testing.assert_allclose(*scores(ignore_lifetime=True), atol=2e-3)
    assert not np.allclose(*scores(), atol=2e-3)


def test_ignore_lifetime_has_its_own_thresholds_and_still_writes_the_impact(out):
    succeed("run", ZH, "-o", out, "--ignore-lifetime")
    taus = taureco.read(out)
    assert_same_taus(taus, taureco.Reconstructor(ignore_lifetime=True).reconstruct(ZH))
    assert np.median(ak.ravel(taus.impact.mag)) > 0.02
    spec = load_model("default").spec
    every = taureco.Reconstructor(working_point="none", ignore_lifetime=True).reconstruct(ZH)
    assert spec.lifetime_blind_points.keys() == spec.working_points.keys()
    assert ak.all(
        every.passes_tight == (every.score >= spec.lifetime_blind_points["tight"].threshold)
    )


def test_a_released_model_refuses_what_it_was_not_made_for(out):
    command = "run", MIXED, "-o", out, "-m", DATA / "format1.onnx"
    assert "not trained for --ignore-lifetime" in refuse(*command, "--ignore-lifetime")
    assert "use one of loose, medium, tight" in refuse(*command, "--working-point", "very-loose")


def test_the_score_of_true_taus_is_spread_evenly():
    taus = taureco.Reconstructor(working_point="none", truth=True).reconstruct([EXAMPLE, MIXED, ZH])
    scores = ak.ravel(taus.score[taus.true_decay_mode >= 0])
    np.testing.assert_allclose([ak.mean(scores > cut) for cut in (0.1, 0.4)], [0.9, 0.6], atol=0.13)
