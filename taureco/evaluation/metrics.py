"""The papers' figures of merit."""

from collections.abc import Mapping

import numpy as np

from taureco.core.decay_modes import DECAY_MODES
from taureco.core.ragged import Array
from taureco.evaluation.intervals import (
    Estimate,
    count_per,
    mean,
    median,
    of_counts,
    rate,
    resampled,
)
from taureco.evaluation.outcomes import Outcomes, Samples, TauOutcomes
from taureco.model.spec import Spec
from taureco.reco import geometry

REFERENCE_EFFICIENCY = 0.8
FIXED_EFFICIENCIES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_SOFT_GEV = 10  # the names of the figures hold these two values
_FAR_OFF = 0.1

Estimates = dict[str, Estimate]
Metrics = Mapping[str, object]  # as metrics.json nests them


def threshold_for(scores: Array, efficiency: float) -> float:
    """A cut that keeps at least that share, if enough taus have a jet: the lower quantile."""
    place = int(np.floor(round(1 - efficiency, 9) * (len(scores) - 1)))
    return float(max(np.partition(scores, place)[place], 0))


def confusion(true_mode: Array, mode: Array) -> Array:
    """Counts by true mode (rows) and predicted one; a last column counts lost taus."""
    size = len(DECAY_MODES)
    column = np.where(mode < 0, size, DECAY_MODES.searchsorted(mode))
    cells = DECAY_MODES.searchsorted(true_mode) * (size + 1) + column
    return np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)


def f1_scores(counts: Array) -> Array:
    """From `confusion`: for each mode, and last their mean weighted by the true modes.

    F1 = 2 right / (true + predicted), the harmonic mean of precision and recall.
    """
    true, predicted = counts.sum(axis=1), counts.sum(axis=0)[:-1]
    scores = 2 * counts.diagonal() / np.maximum(true + predicted, 1)
    return np.append(scores, scores @ true / true.sum())


def f1_estimates(taus: TauOutcomes) -> list[Estimate]:
    return of_counts(f1_scores, confusion(taus.true_mode, taus.mode))


def resolution(ratio: Array) -> float:
    """The interquartile range over the median."""
    low, median, high = np.percentile(ratio, [25, 50, 75])
    return (high - low) / median


def kinematics(true: Array, found: Array) -> Estimates:
    ratio = geometry.pt(found) / geometry.pt(true)
    return {
        "pt_response": median(ratio),
        "pt_resolution": resampled(resolution, ratio),
        "pt_off_by_10_percent": rate(np.abs(ratio - 1) > _FAR_OFF),
        "median_delta_r": median(geometry.delta_r(found, true)),
        "mean_mass_error_gev": mean(np.abs(geometry.mass(found) - geometry.mass(true))),
    }


def surest_of_charge(taus: TauOutcomes, share: float) -> TauOutcomes:
    """Those that pass a cut on the charge's confidence which keeps at least that share."""
    return taus.take(taus.charge_confidence >= threshold_for(taus.charge_confidence, share))


def efficiencies(taus: TauOutcomes, threshold: float) -> Estimates:
    passing, is_soft = taus.score >= threshold, taus.true_p4[:, 3] < _SOFT_GEV
    groups = {"all": np.ones(len(passing), bool), "below_10_gev": is_soft, "above_10_gev": ~is_soft}
    groups |= {f"mode_{mode}": taus.true_mode == mode for mode in DECAY_MODES}
    return {name: rate(passing[group]) for name, group in groups.items()}


def fake_rates(outcomes: Outcomes, threshold: float) -> Estimates:
    passing = outcomes.fakes.score >= threshold
    return {
        "per_event": count_per(int(passing.sum()), outcomes.events),
        "per_candidate": rate(passing),
        "per_candidate_above_10_gev": rate(passing[outcomes.fakes.p4[:, 3] >= _SOFT_GEV]),
    }


def calibration(taus: TauOutcomes) -> Estimates:
    """What the model claims, beside what happens."""
    pt_off = np.abs(geometry.pt(taus.p4) - geometry.pt(taus.true_p4))
    return {
        "mode_claimed_right": mean(taus.mode_confidence),
        "mode_right": rate(taus.mode == taus.true_mode),
        "charge_claimed_right": mean(taus.charge_confidence),
        "charge_right": rate(~taus.has_wrong_charge),
        "pt_within_error": rate((pt_off < taus.pt_error)[taus.pt_error > 0]),
    }


def metrics(spec: Spec, samples: Samples) -> Metrics:
    """Efficiencies and fakes without a cut of their own are at `REFERENCE_EFFICIENCY`."""
    signal, background, other = samples.signal, samples.background, samples.other_signal
    taus = signal.taus
    found, threshold = taus.take(taus.is_found), threshold_for(taus.score, REFERENCE_EFFICIENCY)

    *by_mode, weighted = f1_estimates(taus)

    def at(cut: float) -> Metrics:
        return {
            "threshold": cut,
            "efficiency": rate(taus.score >= cut),
            "other_signal_efficiency": rate(other.taus.score >= cut) if other else None,
            **fake_rates(background, cut),
        }

    result: dict[str, object] = {
        "sources": spec.sources(),
        "true_taus": len(taus),
        "matched": rate(taus.is_found),
        "f1_weighted": weighted,
        "f1": dict(zip(map(str, DECAY_MODES), by_mode)),
        "confusion": confusion(taus.true_mode, taus.mode).tolist(),
        "wrong_charge": rate(taus.has_wrong_charge),
        "wrong_charge_of_surest": rate(
            surest_of_charge(taus, REFERENCE_EFFICIENCY).has_wrong_charge
        ),
        **kinematics(found.true_p4, found.p4),
        "plain_jet": kinematics(found.true_p4, found.jet_p4),
        "calibration": calibration(found),
        "efficiency": efficiencies(taus, threshold),
        "signal_fakes": fake_rates(signal, threshold),
        "jet_fakes": fake_rates(background, threshold),
        "fixed_efficiencies": {
            str(e): at(threshold_for(taus.score, e)) for e in FIXED_EFFICIENCIES
        },
        "working_points": {
            name: at(point.threshold) for name, point in spec.working_points.items()
        },
    }
    if other:
        result["other_signal_efficiency"] = efficiencies(other.taus, threshold)
    return result
