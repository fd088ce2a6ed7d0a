"""Pythia's decays, seen by a perfect detector."""

import awkward as ak
import numpy as np
import pytest

pytest.importorskip("pythia8mc")

from perfect import Generated

from taureco import analysis


@pytest.fixture(scope="module")
def right_handed():
    return Generated("tautau", 4000, 91.2, polarisation=1)


@pytest.fixture(scope="module")
def higgs():
    return Generated("zh-tautau", 4000, 240, cp_angle=30, z_decay="mumu")


def flat(values):
    return ak.to_numpy(ak.flatten(values, axis=None))


def test_the_collision_is_the_simulations(right_handed):
    assert flat((right_handed.total - analysis.collision(91.2)).p).max() < 1e-6


@pytest.mark.parametrize("sample", ["right_handed", "higgs"])
def test_the_taus_are_found(sample, request):
    made = request.getfixturevalue(sample)
    miss = (analysis.tau_momenta(made.pairs, made.total) - made.taus).p[:, 0]
    leptons = ak.sum(made.pairs.decay_mode < 0, axis=1)
    assert np.percentile(flat(miss[leptons == 0]), 98) < 0.01
    assert np.percentile(flat(miss[leptons == 1]), 80) < 0.1


@pytest.mark.parametrize(
    ("mode", "use_direction", "sensitivity"),
    [
        *((m, True, 0.577) for m in (0, 1, 10)),
        (-1, True, 0.22),
        (1, False, 0.49),
        (10, False, 0.44),
    ],
)
def test_omega_is_optimal(right_handed, mode, use_direction, sensitivity):
    """At P = 1 the mean of the true ω is S², and any other observable's is lower."""
    both = analysis.polarisation_observables(right_handed.pairs, right_handed.total, use_direction)
    for side in (0, 1):
        omega = flat(both[:, side][right_handed.pairs.decay_mode[:, side] == mode])
        error = omega.std() / np.sqrt(len(omega))
        assert omega.mean() == pytest.approx(sensitivity**2, abs=3 * error)


def test_the_masses(higgs):
    z = analysis.collision(240) - higgs.total
    assert np.median(flat(analysis.recoil_mass(z, analysis.collision(240)))) == pytest.approx(
        125, abs=0.01
    )
    collinear = flat(analysis.collinear_mass(higgs.pairs, higgs.total))
    assert np.median(collinear) == pytest.approx(125, abs=1)


@pytest.mark.parametrize(
    ("method", "modes"),
    [("impact", (0, 0)), ("impact", (-1, 0)), ("planes", (0, 1)), ("planes", (1, 1))]
    + [("polarimeters", modes) for modes in ((0, 1), (1, 1), (1, 10), (10, 10))],
)
def test_every_channel_gives_the_cp_angle(higgs, method, modes):
    more = [higgs.total] * (method == "polarimeters")
    found = getattr(analysis, f"acoplanarity_by_{method}")(higgs.pairs, *more)
    low, high = (bound(higgs.pairs.decay_mode, axis=1) for bound in (ak.min, ak.max))
    result = analysis.fit_cp_angle(found[(low == modes[0]) & (high == modes[1])])
    assert abs(result.value - np.radians(30)) < 3 * result.error < np.radians(45)


def test_the_polarimeters_have_their_full_power(higgs):
    """With unit vectors, the mean of -weight × cos(φ - 2α) is (2/3)² / 2."""
    found = analysis.acoplanarity_by_polarimeters(higgs.pairs, higgs.total)
    power = -found.weight * np.cos(found.angle - np.radians(60))
    assert ak.mean(power) == pytest.approx(2 / 9, abs=0.03)
