"""Figures with 95% intervals, as [value, low, high]; None if there is nothing to measure."""

from collections.abc import Callable

import numpy as np

from taureco.core.ragged import Array

Estimate = list[float] | None
_Z = 1.96
_RESAMPLES, _LARGEST_RESAMPLE = 200, 20_000


def rate(passing: Array) -> Estimate:
    """With Wilson's interval."""
    total, count = len(passing), int(np.count_nonzero(passing))
    if not total:
        return None
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * np.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return [count / total, max(centre - half, 0), min(centre + half, 1)]


def count_per(count: int, exposure: int) -> Estimate:
    """With the Poisson interval that the square root's constant variance gives."""
    if not exposure:
        return None
    low, high = max(count**0.5 - _Z / 2, 0) ** 2, ((count + 1) ** 0.5 + _Z / 2) ** 2
    return [count / exposure, low / exposure, high / exposure]


def resampled(statistic: Callable[..., float], *columns: Array) -> Estimate:
    """By the bootstrap. A large sample is resampled in part, and the spread scaled down."""
    total = len(columns[0])
    if not total:
        return None
    rng, size, value = np.random.default_rng(0), min(total, _LARGEST_RESAMPLE), statistic(*columns)
    picks = (rng.integers(total, size=size) for _ in range(_RESAMPLES))
    values = [statistic(*(column[pick] for column in columns)) for pick in picks]
    ends = value + (np.percentile(values, [2.5, 97.5]) - value) * np.sqrt(size / total)
    return [float(value), *ends.tolist()]
