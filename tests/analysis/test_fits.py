"""The fits are unbiased and their errors honest, on many small experiments."""

import awkward as ak
import numpy as np
import pytest

import taureco
from taureco import analysis


def assert_honest(results, true):
    values, errors = np.transpose(results)
    assert abs(values.mean() - true) < 3.5 * values.std() / np.sqrt(len(values))
    assert values.std() / errors.mean() == pytest.approx(1, abs=0.2)


def pion_pairs(rng, polarisation, events):
    """Both sides share the helicity, and soft pions are lost."""
    helicity = np.where(rng.random((events, 1)) < (1 + polarisation) / 2, 1, -1)
    omega = helicity * (2 * np.sqrt(rng.random((events, 2))) - 1)
    return ak.mask(ak.from_regular(omega), omega > -0.6)


@pytest.mark.parametrize("true", [-0.15, 1])
def test_the_polarisation(true):
    rng = np.random.default_rng(1)
    sizes = (true, 1000), (1, 1500), (-1, 700)
    assert_honest(
        [analysis.fit_polarisation(*(pion_pairs(rng, *s) for s in sizes)) for _ in range(150)], true
    )


def test_a_pions_sensitivity_is_the_ideal_one():
    plus = ak.Array(2 * np.sqrt(np.arange(0.5, 1000) / 1000) - 1)
    assert analysis.polarisation_sensitivity(plus, -plus) == pytest.approx(3**-0.5, abs=1e-3)


def test_the_lifetime_with_resolution_and_a_tight_limit():
    rng = np.random.default_rng(1)
    lengths = rng.exponential(0.087, (200, 2000)) + rng.normal(0, 0.015, (200, 2000))
    assert_honest([analysis.fit_lifetime(ak.Array(row), 0.25) for row in lengths], 0.087)


def test_the_cp_angle():
    rng, results = np.random.default_rng(1), []
    for _ in range(150):
        angle, weight, draw = rng.random((3, 2000)) * np.array([[2 * np.pi], [1], [2]])
        kept = draw < 1 - weight * np.cos(angle + 1)
        results.append(analysis.fit_cp_angle(ak.zip({"angle": angle, "weight": weight})[kept]))
    assert_honest(results, -0.5)


def test_what_cannot_be_fitted_is_refused():
    with pytest.raises(taureco.InputError, match="no event is left"):
        analysis.fit_lifetime(ak.Array([[None], []]))
    with pytest.raises(taureco.InputError, match="do not fall off"):
        analysis.fit_lifetime(ak.Array(np.linspace(0, 1, 100)))
