"""From many events to one number. Each is a moment of the sample, so none needs bins."""

from typing import NamedTuple

import awkward as ak
import numpy as np

from taureco.analysis.rows import numbers
from taureco.core.ragged import Array
from taureco.errors import InputError

_LIFETIME_ITERATIONS = 200


class Measurement(NamedTuple):
    """A value and its statistical error. It is formatted as `value ± error`."""

    value: float
    error: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec.lstrip('+')}}"


def fit_polarisation(omega: ak.Array, plus: ak.Array, minus: ak.Array) -> Measurement:
    """The P at which the mixture (1 + P)/2 `plus` + (1 - P)/2 `minus` has the data's mean ω.

    With m as that mean, and D± as a template's sum of ω - m for each generated event,
    P = (D₊ + D₋) / (D₋ - D₊). The templates thus correct for resolution, wrong modes and an
    efficiency that depends on the helicity. The error includes their statistics, and the
    correlation of an event's two sides.

    Args:
        omega: The data's [observables][taureco.analysis.polarisation_observables].
        plus: Those of independent events simulated with P = +1. Select with `ak.mask` or within
            the events, and drop no event: their number gives the efficiency.
        minus: The same for P = -1.

    Examples:
        >>> import awkward as ak
        >>> from taureco import analysis
        >>> plus, minus = ak.Array([[0.5]] * 100), ak.Array([[-0.5]] * 100)
        >>> omega = ak.Array([[0.5]] * 75 + [[-0.5]] * 25)
        >>> f"{analysis.fit_polarisation(omega, plus, minus):.2f}"
        '0.50 ± 0.09'
    """
    data, *templates = (_sums_and_counts(sample) for sample in (omega, plus, minus))
    mean = data[0].sum() / data[1].sum()
    own, up, down = (sums - mean * counts for sums, counts in (data, *templates))
    slope = (up.mean() - down.mean()) / 2
    value = -(up.mean() + down.mean()) / (2 * slope)
    # The fit sets the mixture's mean of ω - m to zero; this is that mean's variance.
    shares = (1 + value) / 2, (1 - value) / 2
    taus = sum(share * counts.mean() for share, (_, counts) in zip(shares, templates))
    variance = np.square(own).sum() * (taus / data[1].sum()) ** 2
    variance += sum(share**2 * sums.var() / len(sums) for share, sums in zip(shares, (up, down)))
    return Measurement(float(value), float(np.sqrt(variance) / abs(slope)))


def polarisation_sensitivity(plus: ak.Array, minus: ak.Array) -> float:
    """S, such that N independent taus measure a small P to 1 / (S √N): the slope of the mean ω
    with P, over the spread of ω.

    It is at best 1/√3 = 0.58 for a hadronic decay, and 0.22 for a lepton's energy.

    Args:
        plus: Observables simulated with P = +1, as for
            [`fit_polarisation`][taureco.analysis.fit_polarisation].
        minus: The same for P = -1.

    Examples:
        >>> import awkward as ak
        >>> from taureco import analysis
        >>> analysis.polarisation_sensitivity(ak.Array([[1.0]]), ak.Array([[-1.0]]))
        1.0
    """
    # For each generated event: the number of taus, the sum of ω and the sum of ω².
    up, down = (
        np.array([np.sum(_values(omega) ** power) for power in range(3)]) / len(omega)
        for omega in (plus, minus)
    )
    taus = up[0] + down[0]
    _, mean, square = (up + down) / taus
    slope = (up[1] - down[1] - mean * (up[0] - down[0])) / taus
    return float(slope / np.sqrt(square - mean**2))


def fit_lifetime(lengths: ak.Array, longest: float = 0.4) -> Measurement:
    """cτ in mm, from the mean of the proper lengths within ±`longest`.

    An exponential that ends at L has the mean cτ - L / (exp(L / cτ) - 1). A resolution that is
    symmetric and well below L leaves that mean as it is, so it needs no model.

    Args:
        lengths: From [`proper_lengths`][taureco.analysis.proper_lengths], for taus found with
            `ignore_lifetime=True`. Keep the negative ones.
        longest: In mm. At the Z pole the default is a flight of 10 mm, within the beam pipe;
            later decays lose tracks.

    Examples:
        >>> import awkward as ak, numpy as np
        >>> from taureco import analysis
        >>> lengths = ak.Array(-0.087 * np.log(np.arange(0.5, 10000) / 10000))
        >>> f"{analysis.fit_lifetime(lengths):.3f}"
        '0.087 ± 0.001'
    """
    every = _values(lengths)
    kept = every[np.abs(every) < longest]
    if len(kept) < 2 or not 0 < kept.mean() < 0.4 * longest:  # a flat distribution has a half
        raise InputError(
            f"the lengths do not fall off by {longest} mm; give more, or raise longest"
        )
    lifetime = mean = kept.mean()
    for _ in range(_LIFETIME_ITERATIONS):
        lifetime = mean + longest / np.expm1(longest / lifetime)
    half = longest / lifetime / 2
    slope = 1 - (half / np.sinh(half)) ** 2  # of the mean with the lifetime
    return Measurement(float(lifetime), float(kept.std() / np.sqrt(len(kept)) / slope))


def fit_cp_angle(acoplanarity: ak.Array) -> Measurement:
    """α in rad, from -π/2 to π/2: 0 is CP-even, and either end CP-odd.

    For the distribution 1 - A cos(φ - 2α), the sum of -weight × exp(iφ) has the phase 2α whatever
    A is. So it needs no simulation. The error holds while it is small beside a radian.

    Args:
        acoplanarity: Records of `angle` and `weight`, as from
            [`acoplanarity_by_planes`][taureco.analysis.acoplanarity_by_planes].

    Examples:
        >>> import awkward as ak, numpy as np
        >>> from taureco import analysis
        >>> around = ak.zip({"angle": np.pi + 0.6 + np.array([-0.2, 0.2]), "weight": 1.0})
        >>> f"{analysis.fit_cp_angle(around):.2f}"
        '0.30 ± 0.07'
    """
    turns = -_values(acoplanarity["weight"]) * np.exp(1j * _values(acoplanarity["angle"]))
    total = turns.sum()
    across = (turns / total).imag
    return Measurement(float(np.angle(total) / 2), float(np.sqrt(np.square(across).sum()) / 2))


def _values(array: ak.Array) -> Array:
    values = numbers(ak.flatten(array, axis=None))
    if not len(values):
        raise InputError("no event is left to fit; loosen the selection, or give more events")
    return values


def _sums_and_counts(omega: ak.Array) -> tuple[Array, Array]:
    """For each event."""
    lists = omega if omega.ndim > 1 else ak.singletons(omega)
    counts = np.nan_to_num(numbers(ak.count(lists, axis=1))).astype(np.int64)
    event = np.arange(len(omega)).repeat(counts)
    return np.bincount(event, _values(omega), len(omega)), counts
