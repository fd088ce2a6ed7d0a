"""Every figure of merit, on outcomes small enough to work out by hand."""

import numpy as np
import pytest

pytest.importorskip("scipy", reason="the plot extra is not installed")

from taureco.evaluation import intervals
from taureco.evaluation.metrics import kinematics, metrics, threshold_for
from taureco.evaluation.outcomes import FakeOutcomes, Outcomes, Samples, TauOutcomes
from taureco.model.spec import Spec, WorkingPoint
from taureco.reco import geometry

LOST = -np.inf


def p4(pt, phi=0.0, mass=0.0):
    pt = np.array(pt, float)
    return geometry.with_mass(geometry.from_pt_eta_phi(pt, 0 * pt, phi + 0 * pt), mass)


def shapes(count):
    return dict.fromkeys(("radius", "particles", "nearby_energy"), np.zeros(count))


TRUE_PT = np.array([5, 10, 20, 20, 40, 8])
TAUS = TauOutcomes(
    true_p4=p4(TRUE_PT),
    true_mode=np.array([0, 0, 0, 1, 10, 1]),
    mode=np.array([0, 0, 1, 1, 10, -1]),
    mode_confidence=np.array([1, 0.9, 0.5, 0.7, 0.4, 0]),
    true_charge=np.array([1, -1, 1, -1, 1, 1]),
    charge=np.array([1, -1, 1, -1, -1, 0]),
    charge_confidence=np.array([1, 1, 1, 0.9, 0.6, 0]),
    score=np.array([0.2, 0.4, 0.6, 0.8, 0.9, LOST]),
    p4=p4(
        TRUE_PT * [1.5, 2, 2.1, 1.05, 0.85, 1],
        np.array([0.01, -0.02, 0.03, 0.04, 0.1, 1]),
        np.array([1, 0, 0, 0.5, 0, 9]),
    ),
    pt_error=np.array([3, 0, 1, 2, 7, 0]),  # the pT is off by 2.5, 10, 22, 1 and 6
    jet_p4=p4(TRUE_PT * 3),
    **shapes(6),
)


def fakes(scores, energies):
    momenta = p4(energies)
    columns = {"p4": momenta, "jet_p4": momenta, "gen_jet_p4": momenta, **shapes(len(scores))}
    return FakeOutcomes(score=np.array(scores), **columns)


@pytest.fixture(scope="module")
def measured():
    samples = Samples(
        signal=Outcomes(TAUS, fakes([0.3, 0.1], [1, 1]), events=4),
        background=Outcomes(TAUS.take(slice(0)), fakes([0.1, 0.2, 0.6, 0.7], [10, 20, 9, 30]), 10),
        other_signal=Outcomes(TAUS.take(slice(4)), fakes([], []), events=2),
    )
    return metrics(Spec(name="a", working_points={"only": WorkingPoint(threshold=0.6)}), samples)


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("matched", 5 / 6),
        ("f1 0", 2 * 2 / (3 + 2)),  # its recall is 2/3, its precision 1
        ("f1 1", 2 * 1 / (2 + 2)),
        ("f1 2", 0),
        ("f1 10", 1),
        ("f1_weighted", (3 * 0.8 + 2 * 0.5 + 1) / 6),
        ("wrong_charge", 2 / 6),  # a lost tau is wrong
        ("wrong_charge_of_surest", 1 / 5),  # it is the least sure
        ("pt_response", 1.5),  # of 0.85, 1.05, 1.5, 2 and 2.1
        ("pt_resolution", (2 - 1.05) / 1.5),
        ("pt_off_by_10_percent", 4 / 5),
        ("median_delta_r", 0.03),
        ("mean_mass_error_gev", 1.5 / 5),
        ("plain_jet pt_response", 3),
        ("calibration mode_claimed_right", 0.7),
        ("calibration mode_right", 4 / 5),
        ("calibration charge_claimed_right", 0.9),
        ("calibration charge_right", 4 / 5),
        ("calibration pt_within_error", 3 / 4),
        # Five taus of six must pass for 80%, so the cut is 0.2.
        ("efficiency all", 5 / 6),
        ("efficiency below_10_gev", 1 / 2),
        ("efficiency above_10_gev", 1),
        ("efficiency mode_1", 1 / 2),
        ("other_signal_efficiency all", 1),
        ("signal_fakes per_event", 1 / 4),
        ("jet_fakes per_event", 3 / 10),
        ("jet_fakes per_candidate", 3 / 4),
        ("jet_fakes per_candidate_above_10_gev", 2 / 3),
        ("fixed_efficiencies 0.6 efficiency", 4 / 6),
        ("fixed_efficiencies 0.6 per_candidate", 2 / 4),
        ("working_points only efficiency", 3 / 6),
        ("working_points only other_signal_efficiency", 2 / 4),
        ("working_points only per_event", 2 / 10),
    ],
)
def test_figures_of_merit(place, expected, measured):
    for key in place.split():
        measured = measured[key]
    assert measured.value == pytest.approx(expected, abs=1e-5)
    assert measured.low <= measured.value <= measured.high


def test_the_tail_counts_both_sides():
    found = kinematics(p4([1] * 5), p4([0.85, 0.95, 1, 1.05, 1.15]))
    assert found["pt_off_by_10_percent"].value == 2 / 5


def test_confusion_has_true_modes_in_rows_and_lost_taus_last(measured):
    assert measured["true_taus"] == 6
    assert measured["confusion"][:2] == [[2, 1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0, 1]]


@pytest.mark.parametrize(("efficiency", "cut"), [(0.1, 10), (0.55, 5), (0.8, 3), (0.81, 2), (1, 1)])
def test_the_threshold_keeps_at_least_the_share_asked_for(efficiency, cut):
    scores = np.random.default_rng(0).permutation(np.arange(1.0, 12))
    found = threshold_for(scores, efficiency)
    assert np.mean(scores >= found) >= efficiency
    assert found == cut


def test_an_efficiency_out_of_reach_keeps_every_candidate():
    assert threshold_for(TAUS.score, 0.95) == 0


def test_binomial_intervals_are_exact():
    # With none of n, the upper end solves (1 - p)^n = 0.025; with one, the lower one 0.975.
    assert intervals.rate(np.zeros(10)) == pytest.approx((0, 0, 1 - 0.025**0.1))
    assert intervals.rate(np.arange(10) < 1)[:2] == pytest.approx((0.1, 1 - 0.975**0.1))
    assert intervals.rate(np.ones(10)) == pytest.approx((1, 0.025**0.1, 1))


def test_poisson_intervals_are_exact():
    # exp(-mean) is 0.025 and 0.975 at these ends; the last two are from Garwood's table.
    assert intervals.count_per(0, 2) == pytest.approx((0, 0, -np.log(0.025) / 2))
    assert intervals.count_per(1, 1)[:2] == pytest.approx((1, -np.log(0.975)))
    assert intervals.count_per(10, 10) == pytest.approx((1, 0.4795, 1.8390), abs=1e-4)


def test_the_intervals_of_a_median_and_a_mean():
    # Of ten values, at most one lies below the median in 11 of 1024 cases, and at most two in 56.
    assert intervals.median(np.arange(10.0, 0, -1)) == (5.5, 2, 9)
    assert intervals.median(np.array([3.0, 1, 2])) == (2, 1, 3)
    # With one degree of freedom Student's law is Cauchy's.
    half = np.tan(0.475 * np.pi)
    assert intervals.mean(np.array([0.0, 4])) == pytest.approx((2, 2 - 2 * half, 2 + 2 * half))


@pytest.mark.parametrize("count", [400, 80_000])
def test_the_bootstrap_finds_the_error_of_a_mean(count):
    values = np.resize([4.0, 6.0], count)
    resampled = intervals.resampled(np.mean, values)
    (counted,) = intervals.of_counts(lambda n: [n @ [4, 6] / count], np.array([count // 2] * 2))
    for value, low, high in (resampled, counted):
        assert value == 5
        assert np.array([5 - low, high - 5]) * count**0.5 == pytest.approx(1.96, rel=0.25)


def test_nothing_gives_no_figure():
    nothing = np.zeros(0)
    measures = intervals.rate, intervals.median, intervals.mean
    assert [measure(nothing) for measure in measures] == [None] * 3
    assert intervals.mean(np.ones(1)) is None
    assert intervals.resampled(np.mean, nothing) is None
    assert intervals.count_per(0, 0) is None
