import numpy as np
import pytest
from helpers import jets_of, particle

from taureco.model.definitions import Preselection
from taureco.model.preselection import preselected
from taureco.model.token_choice import choose_tokens

CODES = (211, 211, -211, 22, 211, -211)


def chosen(mode, charge, own, prong, cap=6):
    jets = jets_of([particle(9 - n, phi=0.01 * n, pdg=code) for n, code in enumerate(CODES)])
    logits = np.transpose([own, prong])[:cap]
    found = choose_tokens(logits, jets.capped(cap), np.array([mode]), np.array([charge]))
    return [np.flatnonzero(jets.in_token_set(found[n])).tolist() for n in ("foreign", "prongs")]


@pytest.mark.parametrize(
    ("mode", "charge", "prongs"),
    [(1, 1, [4]), (10, 1, [0, 4, 5]), (11, -1, [2, 4, 5]), (15, 1, [0, 1, 4])],
)
def test_prongs_are_the_likeliest_tracks_that_make_up_the_charge(mode, charge, prongs):
    assert chosen(mode, charge, [1] * 6, [2, 1, -2, 9, 3, -1]) == [[], prongs]


def test_a_most_unlikely_track_does_not_complete_a_mode():
    assert chosen(10, 1, [1] * 6, [2, 1, -8, 0, -3, -9])[1] == [0, 1]


def test_a_tau_keeps_its_prong_and_its_likeliest_particle_and_nothing_unseen():
    assert chosen(0, 1, [-3, -4, -5, -1, -5, -5], [0, 1, 0, 0, 0, 0])[0] == [0, 2, 4, 5]
    assert chosen(0, 1, [1] * 6, [1, 0, 0, 0, 0, 0], cap=4)[0] == [4, 5]


def test_tokens_beyond_the_last_bit_are_foreign_only_if_the_model_says():
    jets = jets_of([particle(1 + n) for n in range(70)])
    assert not jets.in_token_set(np.array([0])).any()
    assert jets.in_token_set(~jets.token_set(np.arange(70) < 20)).tolist() == [0] * 20 + [1] * 50


def test_soft_hadrons_do_not_count_against_a_tau():
    cuts = Preselection(
        most_charged_hadrons=5,
        counted_above_share=0.03,
        lowest_energy=0.8,
        lowest_trackless_energy=2,
    )
    events = [
        [particle(30, pdg=211), *[particle(pt, pdg=211)] * n]
        for pt, n in ((0.5, 9), (2, 4), (2, 5))
    ]
    events += [
        [particle(pt, pdg=code)] for pt, code in ((0.5, 211), (1, 211), (1.9, 22), (2.1, 22))
    ]
    assert preselected(jets_of(*events), cuts).tolist() == [1, 1, 0, 0, 1, 0, 1]
