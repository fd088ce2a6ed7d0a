"""Hand-worked cases. Two massless particles at a small angle have a mass of angle * sqrt(E1 E2)."""

import numpy as np
import pytest
from helpers import jets_of, particle

from taureco.model.definitions import GridInput
from taureco.model.features.grids import TAU_VALUES, grid_input
from taureco.reco import geometry
from taureco.reco.hps import hps_predictions, isolation, reconstruct_hps

UP = np.pi / 2
THREE = [particle(8, phi=0.05, pdg=211), particle(8, phi=-0.05, pdg=211), particle(8, pdg=-211)]
CASES = {
    "h": ([particle(20, pdg=-211)], 0, -1, 20),
    "a photon below 1 GeV makes no strip": (
        [particle(20, pdg=211), particle(0.9, phi=0.05)],
        0,
        1,
        20,
    ),
    "h pi0, from two photons in one strip": (
        [particle(10, pdg=211), particle(6, phi=0.06), particle(4, phi=0.08)],
        1,
        1,
        20,
    ),
    "a strip outside the signal cone": ([particle(20, pdg=211), particle(2, phi=0.15)], 0, 1, 20),
    "a mass above the h pi0 window": ([particle(25, pdg=211), particle(20, phi=0.07)], 0, 1, 25),
    "h 2pi0": ([particle(10, pdg=-211), particle(6, UP + 0.04), particle(6, UP - 0.04)], 2, -1, 22),
    "3h": (THREE, 10, 1, 24),
    "3h pi0": ([*THREE, particle(4, UP + 0.05)], 11, 1, 28),
    "three like charges are no 3h": ([*THREE[:2], particle(9, pdg=211)], 0, 1, 9),
    "an electron is not counted twice": ([particle(15, pdg=11)], 0, -1, 15),
    "an electron joins a strip": (
        [particle(12, pdg=211), particle(5, phi=0.07), particle(3, phi=0.07, pdg=11)],
        1,
        1,
        20,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    particles, mode, charge, pt = CASES[name]
    taus = reconstruct_hps(jets_of(particles))
    assert (taus.decay_mode.tolist(), taus.charge.tolist()) == ([mode], [charge])
    assert geometry.pt(taus.p4)[0] == pytest.approx(pt, rel=2e-3)


def test_all_cases_at_once_give_the_same():
    taus = reconstruct_hps(jets_of(*(case[0] for case in CASES.values())))
    assert taus.decay_mode.tolist() == [case[1] for case in CASES.values()]


@pytest.mark.parametrize(
    "particles", [[particle(20)], [particle(0.4, pdg=211)], [particle(20, pdg=13)]]
)
def test_no_tau_scores_zero(particles):
    jets = jets_of(particles)
    assert hps_predictions(jets, reconstruct_hps(jets)).score.tolist() == [0]


def test_isolation_reaches_beyond_the_jet():
    around = [
        particle(2, phi=0.45, pdg=-211),
        particle(1.5, phi=-0.25),
        particle(5, phi=-0.2, pdg=130),
    ]
    jets = jets_of([particle(30, pdg=211), *around], halo=0.6)
    taus, tau = reconstruct_hps(jets), jets.p4[:, 3].argmax()
    np.testing.assert_allclose(isolation(jets, taus, 0.5)[tau], [2, 1.5, 0])
    np.testing.assert_allclose(isolation(jets, taus, 0.3)[tau], [0, 1.5, 0])


def test_deeptau_grids_hold_two_particles_a_cell_and_do_not_overlap():
    soft = [particle(pt, phi=0.04) for pt in (0.3, 0.5, 0.4)]
    jets = jets_of([particle(20, pdg=211), *soft, particle(0.6, UP + 0.2)])
    grids = grid_input(jets, reconstruct_hps(jets), GridInput()).per_jet
    assert np.argwhere(grids["inner"][0].any(axis=2)).tolist() == [[5, 5], [5, 7]]
    assert np.argwhere(grids["outer"][0].any(axis=2)).tolist() == [[14, 10]]
    np.testing.assert_allclose(np.sinh(grids["inner"][0, 5, 7, [0, 14]]) * 2, [0.5, 0.4], rtol=1e-5)
    assert grids["jet"].shape == (1, TAU_VALUES)
