"""Measured figures with their 95% intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from taureco.core.ragged import Array

COVERAGE = 0.95
_ENDS = np.array([1 - COVERAGE, 1 + COVERAGE]) / 2  # as quantiles
_RESAMPLES, _LARGEST_RESAMPLE = 200, 20_000


class Interval(NamedTuple):
    value: float
    low: float
    high: float


Estimate = Interval | None  # None: there was nothing to measure


def share(count: int, total: int) -> Estimate:
    """With the exact binomial interval of Clopper and Pearson."""
    if not total:
        return None
    low, high = stats.binomtest(count, total).proportion_ci(COVERAGE, "exact")
    return Interval(count / total, float(low), float(high))


def rate(passing: Array) -> Estimate:
    return share(int(np.count_nonzero(passing)), len(passing))


def count_per(count: int, exposure: int) -> Estimate:
    """With the exact Poisson interval of Garwood, whose ends are quantiles of gamma laws."""
    if not exposure:
        return None
    low, high = np.nan_to_num(stats.gamma.ppf(_ENDS, [count, count + 1])).tolist()
    return Interval(count / exposure, low / exposure, high / exposure)


def median(values: Array) -> Estimate:
    """The interval lies between two of the sorted values, whose ranks are binomial quantiles."""
    if not len(values):
        return None
    ordered, rank = np.sort(values), max(int(stats.binom.ppf(_ENDS[0], len(values), 0.5)), 1)
    return Interval(float(np.median(ordered)), float(ordered[rank - 1]), float(ordered[-rank]))


def mean(values: Array) -> Estimate:
    """With Student's interval."""
    if len(values) < 2:
        return None
    centre = float(values.mean())
    return Interval(
        centre, *(centre + stats.t.ppf(_ENDS, len(values) - 1) * stats.sem(values)).tolist()
    )


def of_counts(statistics: Callable[[Array], Array], counts: Array) -> list[Estimate]:
    """Several statistics of a table of counts, by the bootstrap, which is a multinomial draw."""
    total = counts.sum()
    draws = np.random.default_rng(0).multinomial(total, counts.ravel() / total, _RESAMPLES)
    ends = np.quantile([statistics(draw.reshape(counts.shape)) for draw in draws], _ENDS, axis=0)
    return [Interval(*row) for row in np.column_stack([statistics(counts), *ends]).tolist()]


def resampled(statistic: Callable[[Array], float], sample: Array) -> Estimate:
    """By the bootstrap. A large sample is resampled in part, and the spread scaled down."""
    total = len(sample)
    if not total:
        return None
    rng, size, value = np.random.default_rng(0), min(total, _LARGEST_RESAMPLE), statistic(sample)
    picks = (rng.integers(total, size=size) for _ in range(_RESAMPLES))
    values = [statistic(sample[pick]) for pick in picks]
    ends = value + (np.quantile(values, _ENDS) - value) * np.sqrt(size / total)
    return Interval(float(value), *ends.tolist())
